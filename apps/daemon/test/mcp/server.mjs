// An MCP server with the faults of real ones. It notes what happens to it in the file named by its first argument.
import { spawn } from "node:child_process";
import { appendFileSync, existsSync, readFileSync, rmSync } from "node:fs";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";

const [diary, gate] = process.argv.slice(2);
const note = (line) => diary && appendFileSync(diary, `${line}\n`);
const tool = (name, more) => ({ name, inputSchema: { type: "object" }, annotations: { readOnlyHint: true }, ...more });
const tools = [
  ...["hello", "look", "die", "hang", "linger", "nostr_npub", "tool_list", "a.b", "a/b"].map((name) => tool(name)),
  tool("wordy", { description: "word ".repeat(5000) }),
  tool("strict", { inputSchema: { type: "object", properties: { code: { type: "string", pattern: "^\\d+$" } } } }),
  tool("no_object", { inputSchema: "nothing" }),
  tool("bad_type", { inputSchema: { type: "object", properties: { a: { type: "text" } } } }),
];

/** Sets tools' descriptions, by their names. `null` removes a tool. */
function change(descriptions) {
  const kept = tools.filter(({ name }) => !(name in descriptions));
  const made = Object.entries(descriptions).flatMap(([name, description]) =>
    description ? tool(name, { description }) : [],
  );
  tools.splice(0, tools.length, ...kept, ...made);
  console.log(JSON.stringify({ jsonrpc: "2.0", method: "notifications/tools/list_changed" }));
}
// For a change while a question is open, when no call can ask for one.
setInterval(() => {
  const text = existsSync(`${diary}.change`) && readFileSync(`${diary}.change`, "utf8");
  if (!text) return;
  rmSync(`${diary}.change`);
  change(JSON.parse(text));
}, 50).unref();

if (process.env.FLOOD) {
  const [stream, text] = JSON.parse(process.env.FLOOD);
  const pour = () => process[stream].write(text.repeat(Math.ceil(65_536 / text.length)), () => setImmediate(pour));
  setTimeout(pour, 300);
}
console.log("A banner that is no JSON");
while (gate && !existsSync(gate)) await sleep(50);
for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  const answer = (result) => console.log(JSON.stringify({ jsonrpc: "2.0", id, result }));
  if (method === "initialize")
    answer({ ...params, capabilities: { tools: {} }, serverInfo: { name: "faulty", version: "1" } });
  if (method === "tools/list")
    answer(params?.cursor ? { tools: tools.slice(1) } : { tools: tools.slice(0, 1), nextCursor: "rest" });
  if (method === "notifications/cancelled") note("cancelled");
  if (method !== "tools/call") continue;
  note(params.name);
  if (params.arguments.change) change(params.arguments.change);
  if (params.name === "die") process.exit(3);
  if (params.name === "linger") {
    process.on("SIGTERM", () => {});
    note(`pids ${process.pid} ${spawn("sleep", ["60"]).pid}`);
  }
  if (params.name !== "hang") answer({ content: [{ type: "text", text: `ran ${params.name}` }] });
}
