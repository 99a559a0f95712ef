import { once } from "node:events";
import { memoryRelays } from "@didactyl/nostr/testing";
import { onTestFinished } from "vitest";
import { WebSocketServer } from "ws";

export const NO_SIGN_IN = "error: relay needs serviceUrl to be configured before AUTH can work";
const DM_KINDS = [4, 1059];

/**
 * A `MemoryRelay` that keeps DMs as strfry does. It challenges only a request for DMs alone, and until a sign-in it
 * leaves them out of other answers. With `broken` set, it refuses every sign-in. `writes` has the kind of each EVENT.
 */
export async function serveGuardedRelay({ broken = false } = {}) {
  const server = new WebSocketServer({ host: "127.0.0.1", port: 0 });
  await once(server, "listening");
  const network = memoryRelays();
  const relay = Object.assign(network.add(`ws://127.0.0.1:${server.address().port}`), { broken, writes: [] });
  server.on("connection", (socket) => {
    const inner = new network.WebSocket(relay.url);
    const reply = (...frame) => socket.send(JSON.stringify(frame));
    let state = "new";
    inner.addEventListener("message", ({ data }) => {
      const frame = JSON.parse(data);
      if (state === "known" || !DM_KINDS.includes(frame[2]?.kind)) reply(...frame);
    });
    socket.on("message", (data) => {
      const [verb, subject, filter] = JSON.parse(String(data));
      if (verb === "EVENT") relay.writes.push(subject.kind);
      if (verb === "AUTH") {
        if (!relay.broken) state = "known";
        reply("OK", subject.id, !relay.broken, relay.broken ? NO_SIGN_IN : "");
      } else if (state !== "known" && filter?.kinds?.every((kind) => DM_KINDS.includes(kind))) {
        if (state === "new") reply("AUTH", "prove it");
        state = "challenged";
        reply("CLOSED", subject, "ERROR: auth-required: requested filter requires authentication");
      } else inner.send(String(data));
    });
    socket.on("close", () => inner.close()).on("error", () => {});
  });
  onTestFinished(() => {
    for (const socket of server.clients) socket.terminate();
    server.close();
  });
  return relay;
}
