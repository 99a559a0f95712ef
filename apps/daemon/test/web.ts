import { once } from "node:events";
import { createServer } from "node:http";
import { onTestFinished } from "vitest";

/** A web server on loopback that lasts for one test, and counts the sockets opened to it. */
export async function serveWeb(handle = (_request, response) => response.end("hello")) {
  const server = createServer(handle);
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  const { port } = server.address();
  const web = { port, url: `http://127.0.0.1:${port}`, sockets: 0 };
  server.on("connection", () => web.sockets++);
  return web;
}
