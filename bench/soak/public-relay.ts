// Usage: public-relay DATABASE PORT SETTING. A relay that behaves like a public one: it caps answers, refuses events
// from the future, and limits writes. It checks no signature, which leaves the processor to the daemon.
//
// It prints its port, and then each DM to the admin. The admin connects at /admin, and is not limited.
import { appendFileSync } from "node:fs";
import type { AddressInfo } from "node:net";
import { type EventFilter, sqliteStorage } from "@didactyl/storage/sqlite";
import { matchFilter } from "nostr-tools/filter";
import type { NostrEvent } from "nostr-tools/pure";
import { type WebSocket, WebSocketServer } from "ws";
import { type ClockSetting, speedUpDate } from "./clock.ts";
import { countWrite, limiterSchema } from "./limiter.ts";

export interface RelaySetting {
  clock: ClockSetting;
  admin: string;
  isLimited: boolean;
}

const MAX_RESULTS = 500;
const MAX_LEAD_SECONDS = 900;

const [database = "", port, json = ""] = process.argv.slice(2);
const { clock, admin, isLimited }: RelaySetting = JSON.parse(json);
speedUpDate(clock);
const storage = sqliteStorage(database);
const limiter = limiterSchema.parse(JSON.parse((await storage.get("limiter")) ?? "{}"));
const clients = new Map<WebSocket, Map<string, EventFilter[]>>();
const send = (client: WebSocket, ...frame: unknown[]): void => client.send(JSON.stringify(frame));

/** Every write of the agent is noted beside the database, as evidence for a failed run. */
function limit({ id, kind, tags }: NostrEvent): string | undefined {
  const refusal = isLimited ? countWrite(limiter, Date.now()) : undefined;
  if (isLimited) void storage.write({ limiter: JSON.stringify(limiter) });
  const name = tags.find(([tag]) => tag === "d")?.[1] ?? id.slice(0, 8);
  appendFileSync(`${database}.log`, `${new Date().toISOString()} ${kind} ${name} ${refusal ?? ""}\n`);
  return refusal;
}

/** Gives the reason if the event is refused. */
function take(event: NostrEvent): string | undefined {
  if (event.created_at > Date.now() / 1000 + MAX_LEAD_SECONDS) return "invalid: created_at is too far ahead";
  const outcome = storage.events.add(event, {});
  if (outcome === "duplicate") return undefined;
  if (outcome === "outdated") return "replaced: have newer event";
  if (outcome !== "stored" && outcome !== "ephemeral") return `invalid: ${outcome}`;
  for (const [client, subscriptions] of clients) {
    for (const [id, filters] of subscriptions) {
      if (filters.some((filter) => matchFilter(filter, event))) send(client, "EVENT", id, event);
    }
  }
  if (matchFilter({ kinds: [4, 1059], "#p": [admin] }, event)) console.log(JSON.stringify(event));
  return undefined;
}

const server = new WebSocketServer({ host: "127.0.0.1", port: Number(port) });
server.on("listening", () => console.log((server.address() as AddressInfo).port));
server.on("connection", (client, { url }) => {
  const subscriptions = new Map<string, EventFilter[]>();
  clients.set(client, subscriptions);
  client.on("error", () => {}).on("close", () => clients.delete(client));
  client.on("message", (data) => {
    const [type, first, ...filters] = JSON.parse(String(data));
    if (type === "EVENT") {
      const refusal = (url === "/admin" ? undefined : limit(first)) ?? take(first);
      send(client, "OK", first.id, !refusal, refusal ?? "");
    } else if (type === "REQ") {
      subscriptions.set(first, filters);
      for (const filter of filters) {
        const capped = { ...filter, limit: Math.min(filter.limit ?? MAX_RESULTS, MAX_RESULTS) };
        for (const event of storage.events.query(capped)) send(client, "EVENT", first, event);
      }
      send(client, "EOSE", first);
    } else subscriptions.delete(first);
  });
});
