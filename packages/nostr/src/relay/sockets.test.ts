import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:net";
import { relayPool } from "@didactyl/nostr";
import { fakeClock } from "@didactyl/nostr/testing";
import { keySigner } from "@didactyl/signer-interface/key";
import { expect, onTestFinished, test, vi } from "vitest";
import WebSocket, { WebSocketServer } from "ws";

const signer = keySigner(randomBytes(32));
const note = (content, kind = 1) => signer.signEvent({ kind, created_at: 100, tags: [], content });
const eventually = (check) => vi.waitFor(check, { timeout: 20_000 });

async function addressOf(server) {
  await once(server, "listening");
  onTestFinished(() => void server.close());
  return `ws://127.0.0.1:${server.address().port}`;
}

/** A relay that answers each frame with the frames that `answer` gives. */
function scriptedRelay(answer) {
  const server = new WebSocketServer({ host: "127.0.0.1", port: 0 });
  server.on("connection", (socket) =>
    socket.on("message", (data) => {
      for (const frame of answer(JSON.parse(data))) socket.send(Array.isArray(frame) ? JSON.stringify(frame) : frame);
    }),
  );
  return addressOf(server);
}

function poolOn(...urls) {
  const clock = fakeClock();
  const pool = relayPool(urls, { WebSocket, clock });
  pool.open({ signer });
  onTestFinished(() => pool.close());
  return { pool, clock };
}

test("a stalled handshake is given up and tried again", async () => {
  const sockets = [];
  const server = createServer((socket) => sockets.push(socket.on("error", () => {}).resume()));
  const { pool, clock } = poolOn(await addressOf(server.listen(0, "127.0.0.1")));
  await eventually(() => expect(sockets).toHaveLength(1));
  expect(pool.status()[0].state).toBe("connecting");
  await clock.advance(11_000);
  expect(pool.status()[0]).toMatchObject({ state: "down", reason: "timed out while connecting" });
  await eventually(() => expect([sockets.length, sockets[0].destroyed]).toEqual([2, true]));
});

test("a refused connection is named", async () => {
  const server = createServer().listen(0, "127.0.0.1");
  const url = await addressOf(server);
  await once(server.close(), "close");
  const { failed } = await poolOn(url).pool.publish(await note(""));
  expect(failed).toEqual([{ relay: url, reason: expect.stringContaining("ECONNREFUSED"), temporary: true }]);
});

test("malformed, oversized, forged and unasked-for frames change nothing", async () => {
  const [genuine, otherKind, huge] = [await note("genuine"), await note("", 7), await note("x".repeat(600_000))];
  const url = await scriptedRelay(([verb, id]) =>
    verb !== "REQ"
      ? []
      : [
          ...["", "{", "null", "7", '{"0":"EOSE"}', "[".repeat(100_000) + "]".repeat(100_000), randomBytes(50)],
          ...[[], ["EVENT"], ["EVENT", id, null], ["OK"], ["AUTH", {}], ["EOSE", "other"], ["__proto__", id]],
          ["EVENT", id, { ...genuine, tags: Array(250_000).fill(1) }],
          ["EVENT", id, { ...genuine, tags: [Array(250_000).fill(1)] }],
          ["EVENT", id, { ...genuine, content: "changed" }],
          ["EVENT", id, { ...genuine, sig: otherKind.sig }],
          ["EVENT", id, { ...genuine, sig: `${genuine.sig}00` }],
          ["EVENT", id, { ...genuine, created_at: "100" }],
          ["EVENT", id, otherKind],
          ["EVENT", id, huge],
          ["EVENT", id, { ...genuine, extra: true }],
          ["EVENT", id, { ...genuine, sig: otherKind.sig }],
          ["EOSE", id],
        ],
  );
  expect(await poolOn(url).pool.query([{ kinds: [1] }])).toEqual({ answered: [url], failed: [], events: [genuine] });
});

test("answers without a reason are understood, and a relay's words stay one short line", async () => {
  const url = await scriptedRelay(([verb, body]) => {
    if (verb === "REQ") return [["CLOSED", body]];
    return [body.content ? ["OK", body.id, false, `blocked: \u001b[2J\n${"x".repeat(999)}`] : ["OK", body.id, true]];
  });
  const { pool } = poolOn(url);
  expect((await pool.publish(await note(""))).answered).toEqual([url]);
  expect((await pool.publish(await note("no"))).failed[0].reason).toMatch(/^blocked: +\[2J x{100,160}$/);
  expect((await pool.query([{}])).failed[0].reason).toBe("refused with no reason");
});
