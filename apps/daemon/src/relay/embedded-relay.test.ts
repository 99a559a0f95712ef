import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { sqliteStorage } from "@didactyl/storage/sqlite";
import fc from "fast-check";
import { finalizeEvent, generateSecretKey, getPublicKey } from "nostr-tools/pure";
import { expect, it, onTestFinished, vi } from "vitest";
import { WebSocket } from "ws";
import { embeddedRelay } from "./embedded-relay.ts";
import { LIMITS } from "./frames.ts";

const [owner, stranger] = [generateSecretKey(), generateSecretKey()];
const toOwner = [["p", getPublicKey(owner)]];
const sign = (fields = {}, key = owner) =>
  JSON.parse(JSON.stringify(finalizeEvent({ kind: 1, created_at: 10, tags: [], content: "", ...fields }, key)));
const starting = (prefix: string) => expect.stringMatching(new RegExp(`^${prefix}: `));

async function start() {
  const folder = mkdtempSync(join(tmpdir(), "relay-"));
  const storage = sqliteStorage(join(folder, "state.db"));
  const relay = embeddedRelay({ events: storage.events, owners: () => [getPublicKey(owner)] });
  const server = createServer().on("upgrade", relay.upgrade).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => {
    relay.close();
    server.close();
    storage.close();
    rmSync(folder, { recursive: true });
  });
  async function connect() {
    const socket = new WebSocket(`ws://127.0.0.1:${(server.address() as AddressInfo).port}`);
    const received: unknown[][] = [];
    socket.on("message", (data) => received.push(JSON.parse(String(data))));
    await once(socket, "open");
    /** Sends the frames, and gives all that has arrived by the time the relay has dealt with them. */
    async function exchange(...frames: unknown[]) {
      for (const frame of [...frames, ["EVENT", { id: "end" }]]) {
        socket.send(typeof frame === "string" ? frame : JSON.stringify(frame));
      }
      while (received.at(-1)?.[1] !== "end") await once(socket, "message");
      return received.splice(0).slice(0, -1);
    }
    return { socket, exchange };
  }
  return { storage, connect, ...(await connect()) };
}

it("takes only authentic events by or to its owners, and rations strangers' disk", async () => {
  const { exchange, storage } = await start();
  const add = vi.spyOn(storage.events, "add");
  const [own, addressed] = [sign(), sign({ tags: toOwner, created_at: 11 }, stranger)];
  const cases = [
    [own, true, ""],
    [addressed, true, ""],
    [own, true, starting("duplicate")],
    [sign({}, stranger), false, starting("restricted")],
    [{ ...own, content: "changed" }, false, starting("invalid")],
    [{ ...sign({ content: "x" }), sig: own.sig }, false, starting("invalid")],
    [{ ...own, tags: 1 }, false, starting("invalid")],
    [sign({ created_at: 2 ** 40 }), false, starting("invalid")],
    [sign({ tags: [["expiration", "1"]] }), false, starting("invalid")],
  ];
  for (const [event, ...verdict] of cases)
    expect(await exchange(["EVENT", event])).toEqual([["OK", event.id, ...verdict]]);
  expect(await exchange(["REQ", "s", { ids: [own.id] }, {}])).toEqual([
    ["EVENT", "s", addressed],
    ["EVENT", "s", own],
    ["EOSE", "s"],
  ]);
  expect(add.mock.calls.slice(0, 2).map(([, options]) => options)).toEqual([{}, { guestBytes: expect.any(Number) }]);
});

it("passes on matching events once, until CLOSE, and keeps no ephemeral one", async () => {
  const { exchange, connect } = await start();
  const reader = await connect();
  await reader.exchange(["REQ", "s", { "#t": ["x"], limit: 0 }], ["REQ", "never", { until: 0 }]);
  const [note, ephemeral] = [1, 20_001].map((kind) => sign({ kind, tags: [["t", "x"]] }));
  await exchange(...[note, note, ephemeral, sign({ tags: [["t", "y"]] })].map((event) => ["EVENT", event]));
  expect(await reader.exchange(["CLOSE", "s"])).toEqual([
    ["EVENT", "s", note],
    ["EVENT", "s", ephemeral],
  ]);
  await exchange(["EVENT", ephemeral]);
  expect(await reader.exchange(["REQ", "e", { kinds: [20_001] }])).toEqual([["EOSE", "e"]]);
});

it("answers malformed frames and is not changed by them", async () => {
  const { exchange } = await start();
  await exchange(["REQ", "s", {}]);
  for (const filter of [null, [], { ids: ["ab"] }, { limit: -1 }, { search: "x" }, { "#t": "x" }]) {
    expect(await exchange(["REQ", "new", filter], ["REQ", "s", filter])).toEqual([
      ["CLOSED", "new", starting("invalid")],
      ["NOTICE", starting("invalid")],
    ]);
  }
  const frame = fc.oneof(fc.string(), fc.json(), fc.tuple(fc.constant("EVENT"), fc.jsonValue()));
  const frames = [...fc.sample(frame, { seed: 1, numRuns: 200 }), "[".repeat(100_000), ["CLOSE", "s", 1]];
  expect((await exchange(...frames)).map((answer) => answer.at(-1))).toEqual(frames.map(() => starting("invalid")));
  const note = sign();
  expect(await exchange(["EVENT", note])).toContainEqual(["EVENT", "s", note]);
});

it("keeps to its stated limits", async () => {
  const { exchange, socket, storage, connect } = await start();
  const note = sign();
  for (let n = 0; n <= LIMITS.max_limit; n++) storage.events.add({ ...note, id: String(n).padStart(64, "0") });
  expect(await exchange(["REQ", "0", { limit: 9999 }])).toHaveLength(LIMITS.max_limit + 1);
  const filters = Array(LIMITS.max_filters + 1).fill({});
  expect(await exchange(["REQ", "f", ...filters])).toEqual([["CLOSED", "f", starting("invalid")]]);
  const requests = Array.from({ length: LIMITS.max_subscriptions + 1 }, (_, n) => ["REQ", `${n}`, { limit: 0 }]);
  expect((await exchange(...requests)).filter(([type]) => type !== "EOSE")).toEqual([
    ["CLOSED", `${LIMITS.max_subscriptions}`, starting("rate-limited")],
  ]);
  socket.send("x".repeat(LIMITS.max_message_length + 1));
  expect((await once(socket, "close"))[0]).toBe(1009);
  expect(await (await connect()).exchange(["REQ", "s", { limit: 0 }])).toEqual([["EOSE", "s"]]);
});

it("reports a failing store instead of an OK or an EOSE", async () => {
  const { exchange, storage } = await start();
  storage.close();
  const note = sign();
  expect(await exchange(["EVENT", note], ["REQ", "s", {}])).toEqual([
    ["OK", note.id, false, starting("error")],
    ["CLOSED", "s", starting("error")],
  ]);
});
