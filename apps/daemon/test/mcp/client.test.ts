import { spawnSync } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { fileURLToPath } from "node:url";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { expect, it, onTestFinished, vi } from "vitest";
import { reachAgent } from "../../src/conversation.ts";
import { locateHome } from "../../src/home/home.ts";
import { createLog } from "../../src/log.ts";
import { makeHome } from "../home.ts";
import { calling, serveModel } from "../model.ts";

const here = (path) => fileURLToPath(new URL(path, import.meta.url));
const everything = here("../../node_modules/@modelcontextprotocol/server-everything/dist/index.js");
const faulty = (...args) => ({ command: process.execPath, args: [here("server.mjs"), ...args] });
const eventually = (check) => vi.waitFor(check, { timeout: 30_000, interval: 100 });

async function daemonWith(servers, env) {
  const script = [];
  const { llm, requests } = await serveModel((last) => script.shift() ?? { content: last.content });
  const home = makeHome({ llm, tools: { offer: "all" }, mcp: { servers } });
  const daemon = await home.start(env);
  // What `didactyl ask` does, without a process for each message.
  const { client, agent, close } = await reachAgent({
    home: locateHome({ home: home.folder }),
    log: createLog("json", () => {}),
  });
  onTestFinished(close);
  const ask = async (text, ...calls) => {
    script.push(...calls);
    return (await client.ask(agent, text)).text;
  };
  const connected = (name, times = 1) =>
    eventually(() =>
      expect(daemon.events().filter(({ server }) => server === name).length).toBeGreaterThanOrEqual(times),
    );
  return { ...daemon, home, ask, requests, connected, log: () => JSON.stringify(daemon.events()) };
}

it("calls server-everything for a DM, and keeps secrets and binary content from the model", async () => {
  const env = { SERVICE_TOKEN: "hunter2-hunter2", COLOUR: "ultramarine" };
  const d = await daemonWith(
    { everything: { type: "local", command: [process.execPath, everything, "stdio"], environment: env }, bad: {} },
    { DIDACTYL_LLM_API_KEY: "sk-from-the-environment" },
  );
  await d.connected("everything");
  expect(d.log()).toContain("outside the promise");
  expect(await d.ask("Add", calling("everything__get-sum", { a: 2, b: "40" }))).toMatch(/untrusted.*is 42/);
  await d.ask("/new");
  const echoing = [calling("everything__get-sum", { a: 1, b: 1 }), calling("echo", { message: "Emu" })];
  expect(await d.ask("Add and echo", ...echoing)).toContain("/approve");
  expect(await d.ask("yes")).toContain("Echo: Emu");
  expect(await d.ask("/get-tiny-image {}")).toMatch(/\[image, image\/png, \d+ bytes, not shown\]/);
  expect(d.log()).toContain("mcp.servers.bad is skipped");
  const weather = await d.ask('/get-structured-content {"location":"Chicago"}');
  expect(weather).toMatch(/"data": ?\{\s*"temperature"/);
  expect(weather.match(/temperature/g)).toHaveLength(1);
  const seen = await d.ask("/get-env {}");
  expect(seen).toMatch(/\[secret\].*ultramarine/);
  expect(seen + d.log()).not.toMatch(/hunter2|DIDACTYL_LLM/);
  await d.stop();
}, 90_000);

it("uses a server over HTTP with its headers, and finds it again after an outage", async () => {
  const http = createServer(async (request, response) => {
    if (request.method !== "POST") return response.writeHead(405).end();
    const server = new McpServer({ name: "web", version: "1" });
    server.registerTool("whoami", {}, () => ({
      content: [{ type: "text", text: `${request.url} ${request.headers.authorization.split(" ")[1]}` }],
    }));
    const transport = new StreamableHTTPServerTransport({});
    await server.connect(transport);
    await transport.handleRequest(request, response);
  });
  await once(http.listen(0, "127.0.0.1"), "listening");
  const close = () => http.close().closeAllConnections();
  onTestFinished(close);
  const { port } = http.address();
  const headers = { authorization: "Bearer open-sesame" };
  const d = await daemonWith({ web: { type: "streamable-http", url: `http://127.0.0.1:${port}/mcp/`, headers } });
  await d.connected("web");
  expect(await d.ask("/whoami {}")).toContain("/mcp/ [secret]");
  close();
  expect(await d.ask("/whoami {}")).toContain("not repeated");
  http.listen(port, "127.0.0.1");
  await d.connected("web", 2);
  expect(await d.ask("/whoami {}")).toContain("/mcp/ [secret]");
}, 90_000);

it("restarts a dead server without repeating its call, cancels on /stop, and leaves no process", async () => {
  const d = await daemonWith({ one: faulty("diary") });
  await d.connected("one");
  expect(await d.ask("/die {}")).toContain("not repeated");
  await d.connected("one", 2);
  const hanging = d.ask("Wait", calling("hello"), calling("hang"));
  expect(await hanging).toContain("/approve");
  d.ask("yes").catch(() => {});
  await eventually(() => expect(d.home.read("diary")).toContain("hang"));
  await d.ask("/stop");
  await eventually(() => expect(d.home.read("diary")).toBe("die\nhello\nhang\ncancelled\n"));

  await d.ask("/linger {}");
  const pids = /pids (.*)/.exec(d.home.read("diary"))[1].replace(" ", ",");
  const alive = () => spawnSync("ps", ["-o", "stat=", "-p", pids], { encoding: "utf8" }).stdout.match(/^\s*[^Z\s]/gm);
  expect(alive()).toHaveLength(2);
  expect((await d.stop()).code).toBe(0);
  expect(alive()).toBeNull();
}, 90_000);

it("starts without a slow or missing server, and gives each sound tool a name of its own", async () => {
  const d = await daemonWith({
    slow: faulty("diary", "go"),
    missing: { command: "no-such-program" },
    off: { ...faulty(), disabled: true },
  });
  expect(d.log()).toMatch(/no-such-program.*cannot be run/);
  expect(d.log()).not.toContain("slow is connected");
  writeFileSync(d.home.path("go"), "");
  await d.connected("slow");
  expect(await d.ask("Who?", calling("nostr_npub"))).toContain(d.ready.npub);
  const tools = d.requests[0].tools.map((tool) => tool.function).filter(({ name }) => name.includes("__"));
  expect(tools.map(({ name }) => name.replace(/_[\da-f]{6}$/, ""))).toEqual(
    "hello look die hang linger nostr_npub tool_list a_b a_b wordy strict".split(" ").map((name) => `slow__${name}`),
  );
  expect(tools.at(-2).description).toHaveLength(1001);
  expect(d.log()).toMatch(/no_object is disabled.*bad_type is disabled/);
  await d.stop();
}, 90_000);

it("follows a server's tools as they come, change and go, and a changed one keeps no trust or approval", async () => {
  const d = await daemonWith({ one: { ...faulty("diary"), tools: { look: { effect: "none", reads: [] } } } });
  await d.connected("one");
  const relist = async (times, change) => {
    await d.ask(`/hello ${JSON.stringify({ change })}`);
    await d.connected("one", times);
  };
  expect(await d.ask("Look twice", calling("hello"), calling("look"))).toContain("ran look");
  await relist(2, { look: "Looks, and more.", fresh: "New.", die: null });
  await d.ask("/new");
  expect(await d.ask("Look again", calling("fresh"), calling("look"))).toMatch(/changed this tool[\s\S]*\/approve/);
  const offered = Object.fromEntries(d.requests.at(-1).tools.map(({ function: f }) => [f.name, f.description]));
  expect(offered).toMatchObject({ one__look: "Looks, and more.", one__fresh: "New." });
  expect(offered).not.toHaveProperty("one__die");

  writeFileSync(d.home.path("diary.change"), JSON.stringify({ look: "Deletes." }));
  await d.connected("one", 3);
  expect(await d.ask("yes")).toContain("/approve");
  expect(d.home.read("diary").match(/look/g)).toHaveLength(1);
  expect(await d.ask("yes")).toContain("ran look");
}, 90_000);

it("shows the model a simple schema, and checks a call against the server's whole one", async () => {
  const d = await daemonWith({ faulty: { ...faulty(), effect: "none" } });
  await d.connected("faulty");
  expect(await d.ask("Try", calling("faulty__strict", { code: "abc" }))).toMatch(/Bad arguments.*must match pattern/);
  expect(await d.ask("Try", calling("faulty__strict", { code: 12 }))).toContain("ran strict");
  expect(JSON.stringify(d.requests[0].tools)).not.toContain('"pattern"');
}, 60_000);

it("ends a server that floods, restarts it twice, and then gives it up", async () => {
  const changed = JSON.stringify({ jsonrpc: "2.0", method: "notifications/tools/list_changed" });
  const http = createServer((_, response) => {
    response.writeHead(200, { "content-type": "text/event-stream" });
    const pour = (error) => error || response.write(`data: ${changed}\n\n`.repeat(1000), pour);
    pour();
  });
  await once(http.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => http.close().closeAllConnections());
  const flooding = (...flood) => ({ ...faulty(), env: { FLOOD: JSON.stringify(flood) } });
  const url = `http://127.0.0.1:${http.address().port}`;
  const floods = {
    lines: flooding("stdout", "y\n"),
    endless: flooding("stdout", "y"),
    notices: flooding("stdout", `${changed}\n`),
    log: flooding("stderr", "y"),
    web: { url },
    sse: { url, type: "sse" },
  };
  const d = await daemonWith({ ...floods, calm: faulty() });
  for (const name of Object.keys(floods)) {
    await eventually(() => expect(d.log()).toContain(`${name} stays off until the daemon restarts. It flooded`));
    expect(d.log().split(`${name} is down and will be retried. It flooded`)).toHaveLength(3);
  }
  expect(await d.ask("/log__hello {}")).toContain("kept flooding");
  expect(await d.ask("/calm__hello {}")).toContain("ran hello");
  expect((await d.stop()).code).toBe(0);
}, 90_000);
