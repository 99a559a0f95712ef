import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { extname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { memoryRelays } from "@didactyl/nostr/testing";
import { onTestFinished } from "vitest";
import { WebSocketServer } from "ws";

const built = fileURLToPath(new URL("../dist", import.meta.url));
const BASE = "/some/path/";
const TYPES = {
  ".html": "text/html",
  ".js": "text/javascript",
  ".css": "text/css",
  ".svg": "image/svg+xml",
  ".webmanifest": "application/manifest+json",
};

/** A plain static host for the built page, under a sub-path. `files` maps names to text that is served beside it. */
export async function servePage(files = {}) {
  if (!existsSync(join(built, "index.html"))) throw new Error('Build the page first: "pnpm -C apps/browser build".');
  const server = createServer((request, response) => {
    const { pathname } = new URL(request.url, "http://host");
    const name = pathname.slice(BASE.length) || "index.html";
    const body = files[name] ?? (existsSync(join(built, name)) ? readFileSync(join(built, name)) : undefined);
    if (!pathname.startsWith(BASE) || body === undefined) return response.writeHead(404).end();
    response.writeHead(200, { "content-type": TYPES[extname(name)] ?? "application/octet-stream" }).end(body);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const close = () => server.close().closeAllConnections();
  onTestFinished(close);
  return { url: `http://127.0.0.1:${server.address().port}${BASE}`, files, close };
}

/** A `MemoryRelay` behind a real socket, so `testPerson`, `find` and `faults` work on it. */
export async function serveRelay() {
  const server = new WebSocketServer({ host: "127.0.0.1", port: 0 });
  await once(server, "listening");
  const network = memoryRelays();
  const relay = network.add(`ws://127.0.0.1:${server.address().port}`);
  server.on("connection", (socket) => {
    const inner = new network.WebSocket(relay.url);
    inner.addEventListener("message", ({ data }) => socket.send(data));
    inner.addEventListener("close", () => socket.terminate());
    socket.on("message", (data) => inner.send(String(data)));
    socket.on("close", () => inner.close());
    // A closed tab resets its connection.
    socket.on("error", () => {});
  });
  onTestFinished(() => {
    for (const socket of server.clients) socket.terminate();
    server.close();
  });
  return relay;
}
