import { once } from "node:events";
import { NostrRelay } from "@nostr-relay/core";
import { EventRepositorySqlite } from "@nostr-relay/event-repository-sqlite";
import { onTestFinished } from "vitest";
import { WebSocketServer } from "ws";

/** Serves @nostr-relay/core on loopback for one test. Its live subscriptions ignore tag filters. */
export async function serveOutsideRelay() {
  const repository = new EventRepositorySqlite(":memory:");
  await repository.init();
  const relay = new NostrRelay(repository, { filterResultCacheTtl: 0, eventHandlingResultCacheTtl: 0 });
  const server = new WebSocketServer({ host: "127.0.0.1", port: 0 });
  server.on("connection", (socket) => {
    relay.handleConnection(socket);
    socket.on("message", (data) => relay.handleMessage(socket, JSON.parse(String(data))));
    socket.on("close", () => relay.handleDisconnect(socket));
    // A killed daemon resets its connection.
    socket.on("error", () => {});
  });
  await once(server, "listening");
  onTestFinished(() => {
    for (const socket of server.clients) socket.terminate();
    server.close();
  });
  return { url: `ws://127.0.0.1:${server.address().port}`, find: (filter) => repository.find(filter) };
}
