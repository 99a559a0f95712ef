// A relay and a model that live in the driver and check nothing, so that a round trip is nearly all the bot's time.
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { type Filter, matchFilters } from "nostr-tools/filter";
import { isAddressableKind, isReplaceableKind } from "nostr-tools/kinds";
import type { NostrEvent } from "nostr-tools/pure";
import { type WebSocket, WebSocketServer } from "ws";

export interface InstantRelay {
  url: string;
  /** Passes the event to subscribers. Only replaceable events are kept, so DMs do not pile up. */
  put(event: NostrEvent): void;
  /** The next DM that a client publishes for this key, and when its frame arrived. */
  nextDm(to: string): Promise<{ event: NostrEvent; at: number }>;
}

const tagOf = ({ tags }: NostrEvent, name: string): string => tags.find(([each]) => each === name)?.[1] ?? "";

export async function instantRelay(): Promise<InstantRelay> {
  const server = new WebSocketServer({ host: "127.0.0.1", port: 0 });
  const kept = new Map<string, NostrEvent>();
  const clients = new Map<WebSocket, Map<string, Filter[]>>();
  const waiting = new Map<string, (dm: { event: NostrEvent; at: number }) => void>();

  function put(event: NostrEvent): void {
    if (isReplaceableKind(event.kind) || isAddressableKind(event.kind)) {
      kept.set(`${event.kind}:${event.pubkey}:${tagOf(event, "d")}`, event);
    }
    for (const [client, subscriptions] of clients) {
      for (const [id, filters] of subscriptions) {
        if (matchFilters(filters, event)) client.send(JSON.stringify(["EVENT", id, event]));
      }
    }
  }

  server.on("connection", (client) => {
    const subscriptions = new Map<string, Filter[]>();
    const send = (...frame: unknown[]): void => client.send(JSON.stringify(frame));
    clients.set(client, subscriptions);
    client.on("close", () => clients.delete(client)).on("error", () => {});
    client.on("message", (data) => {
      const at = performance.now();
      const [type, subject, ...filters] = JSON.parse(String(data));
      if (type === "EVENT") {
        send("OK", subject.id, true, "");
        put(subject);
        if (subject.kind === 4 || subject.kind === 1059) waiting.get(tagOf(subject, "p"))?.({ event: subject, at });
      } else if (type === "REQ") {
        subscriptions.set(subject, filters);
        for (const event of kept.values()) if (matchFilters(filters, event)) send("EVENT", subject, event);
        send("EOSE", subject);
      } else subscriptions.delete(subject);
    });
  });
  await once(server, "listening");
  return {
    url: `ws://127.0.0.1:${(server.address() as AddressInfo).port}`,
    put,
    nextDm: (to) => new Promise((resolve) => waiting.set(to, resolve)),
  };
}

export const answerTo = (number: string | number): string =>
  `Answer ${number}: yes, that should work. Try it on a copy first, and tell me what you see if it does not.`;

export interface InstantModel {
  baseUrl: string;
  /** The body of the latest request. */
  lastRequest(): string;
}

/** Answers the last "Question N:" in a request, which it does not parse. */
export async function instantModel(): Promise<InstantModel> {
  let body = Buffer.alloc(0);
  const server = createServer({ keepAliveTimeout: 60_000 }, (request, response) => {
    const chunks: Buffer[] = [];
    request.on("data", (chunk) => chunks.push(chunk));
    request.on("end", () => {
      body = Buffer.concat(chunks);
      const at = body.lastIndexOf("Question ") + "Question ".length;
      const message = { role: "assistant", content: answerTo(body.toString("utf8", at, body.indexOf(":", at))) };
      const usage = { prompt_tokens: 10, completion_tokens: 5, total_tokens: 15 };
      response.setHeader("content-type", "application/json");
      response.end(JSON.stringify({ choices: [{ index: 0, message, finish_reason: "stop" }], usage }));
    });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    baseUrl: `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`,
    lastRequest: () => body.toString(),
  };
}
