// The reference MCP server, as a process of its own on loopback. `npm test` has it over stdio.
import { fileURLToPath } from "node:url";
import { expect, it, onTestFinished, vi } from "vitest";
import { startPeer } from "../lib/process.ts";
import { daemonWithTools } from "./tool-results.ts";

const SERVER = "../../apps/daemon/node_modules/@modelcontextprotocol/server-everything/dist/index.js";
/** The server has no setting for its address, and no path that says it is ready. This gives it both. */
const ON_LOOPBACK = `import { Server } from "node:http";
  const { listen, emit } = Server.prototype;
  Server.prototype.listen = function (port, done) { return listen.call(this, port, "127.0.0.1", done); };
  Server.prototype.emit = function (name, request, response) {
    return name === "request" && request.url === "/ready" ? response.end() : emit.apply(this, arguments);
  };`;

it.each([
  ["streamableHttp", "httpUrl", "/mcp"],
  ["sse", "serverUrl", "/sse"],
])("uses server-everything over %s, beside a bad entry", async (transport, key, path) => {
  const preload = ["--import", `data:text/javascript,${encodeURIComponent(ON_LOOPBACK)}`];
  const server = await startPeer({
    program: process.execPath,
    settings: (port) => ({
      args: [...preload, fileURLToPath(new URL(SERVER, import.meta.url)), transport],
      env: { PORT: String(port) },
    }),
    health: "/ready",
  });
  onTestFinished(server.stop);
  const everything = { [key]: server.url + path, excludeTools: ["get-env"], effect: "none" };
  const { home, daemon, use } = await daemonWithTools({ mcp: { servers: { bad: { command: 7 }, everything } } });
  await vi.waitUntil(() => daemon.events().some((event) => event.server === "everything"), 60_000);

  expect(await use("get-sum", { a: 2, b: 40 })).toMatchObject({ text: expect.stringContaining("42") });
  expect(await use("get-structured-content", { location: "Chicago" })).toMatchObject({
    data: { temperature: expect.any(Number) },
  });
  expect(await use("everything__get-env", {})).toMatchObject({ success: false });
  expect((await home.run(["doctor"])).stdout).toMatch(/mcp\.servers\.bad is skipped\. command: Use text/);
});
