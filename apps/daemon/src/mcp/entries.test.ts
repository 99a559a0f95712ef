// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these are other clients' placeholders
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { join } from "node:path";
import { expect, it, onTestFinished } from "vitest";
import { parseConfig } from "../config/load.ts";
import { followList } from "./tool-list.ts";

const ENV = { WIKI_TOKEN: "open-sesame", DIDACTYL_LLM_API_KEY: "sk-ours" };
const url = "https://wiki.example/mcp";
const npx = { command: "npx", args: ["-y", "wiki"] };
const bearer = (token: string): object => ({ headers: { Authorization: `Bearer ${token}` } });

const read = (entry: unknown, file = "config.json"): ReturnType<typeof parseConfig> =>
  parseConfig(JSON.stringify({ mcp: { servers: { wiki: entry, sound: npx } } }), file, ENV);

it.each([
  ["Claude Desktop", { ...npx, env: { A: "b" } }, { ...npx, env: { A: "b" } }],
  ["Cursor", { command: "npx -y wiki", env: { A: "${env:WIKI_TOKEN}" } }, { ...npx, env: { A: "open-sesame" } }],
  ["VS Code", { type: "stdio", command: "${userHome}/wiki", dev: {} }, { command: `${homedir()}/wiki` }],
  ["Windsurf", { serverUrl: url, disabledTools: ["drop"] }, { url, exclude_tools: ["drop"] }],
  [
    "Gemini CLI",
    { httpUrl: url, ...bearer("$WIKI_TOKEN"), timeout: 30_000, trust: false, includeTools: ["search"] },
    { url, type: "http", ...bearer("open-sesame"), timeout_seconds: 30, include_tools: ["search"] },
  ],
  [
    "opencode",
    { type: "local", command: ["npx", "-y", "wiki"], environment: { A: 1 }, enabled: true },
    { ...npx, env: { A: "1" } },
  ],
  [
    "opencode, remote",
    { type: "remote", url, oauth: false, ...bearer("{env:WIKI_TOKEN}") },
    { url, ...bearer("open-sesame") },
  ],
  ["Zed", { source: "custom", ...npx, env: null }, npx],
  [
    "Zed, older",
    { command: { path: "npx", args: npx.args, env: { A: "b" } }, settings: {} },
    { ...npx, env: { A: "b" } },
  ],
  [
    "Cline",
    { type: "streamableHttp", url, autoApprove: [], disabled: false, timeout: 90 },
    { type: "http", timeout_seconds: 90 },
  ],
  [
    "Hermes",
    { ...npx, timeout: 120, connect_timeout: 60, tools: { include: [], exclude: "drop", resources: false } },
    { tools: {}, exclude_tools: ["drop"], timeout_seconds: 120 },
  ],
  [
    "OpenClaw",
    { url, transport: "streamable-http", requestTimeoutMs: 2000, toolFilter: { include: ["read_*"], exclude: [] } },
    { type: "http", timeout_seconds: 2, include_tools: ["read_*"] },
  ],
  ["ours, for a tool called include", { ...npx, tools: { include: { effect: "none" } } }, { tools: { include: {} } }],
  ["Cline, older", { transportType: "sse", url }, { type: "sse", url }],
  ["a list of tools", { ...npx, tools: ["*"] }, { tools: {}, include_tools: ["*"] }],
  [
    "text for a shell",
    { command: "sh", args: ["${WIKI_TOKEN}"], env: { A: "pa$WIKI_TOKEN" } },
    { args: ["${WIKI_TOKEN}"], env: { A: "pa$WIKI_TOKEN" } },
  ],
])("reads an entry of %s", (_, entry, expected) => {
  const { config, warnings } = read(entry);
  expect(warnings).toEqual([]);
  expect(config.mcp.servers.wiki).toMatchObject(expected);
});

it.each([
  [{}, 'Give either "command" or "url"'],
  ["npx wiki", "keys and values"],
  [{ url: "ftp://wiki.example" }, "url: "],
  [{ ...npx, effect: "harmless" }, "effect: Use one of"],
  [{ ...npx, excludeTools: { drop: true } }, "exclude_tools"],
  [{ ...npx, toolFilter: { deny: ["drop"] } }, 'only "include" and "exclude"'],
  [{ url, serverUrl: `${url}/2` }, "twice"],
  [{ url, ...bearer("${input:token}") }, "${input:token}"],
  [{ url, ...bearer("${env:NOT_SET}") }, "NOT_SET is not set"],
  [{ url, ...bearer("${DIDACTYL_LLM_API_KEY}") }, "the agent's own"],
  [{ ...npx, envFile: "missing.env" }, "no file"],
])("skips %j with the cause, and keeps the others", (entry, cause) => {
  const { config, warnings } = read(entry);
  expect(Object.keys(config.mcp.servers)).toEqual(["sound"]);
  expect(warnings).toEqual([expect.stringContaining("mcp.servers.wiki is skipped")]);
  expect(warnings[0]).toContain(cause);
});

it.each([{ autoApprove: ["search"] }, { alwaysAllow: ["search"] }, { trust: true }])(
  "grants nothing for %j",
  (grant) => {
    const { config, warnings } = read({ ...npx, ...grant });
    expect(config.mcp.servers.wiki).toEqual(config.mcp.servers.sound);
    expect(warnings).toEqual([expect.stringContaining("grants nothing")]);
  },
);

it("takes * in a list of tools for any text", () => {
  const { wiki } = read({ ...npx, includeTools: ["page_*", "a.b"], excludeTools: ["*_delete"] }).config.mcp.servers;
  const warnings: string[] = [];
  const listed = ["page_read", "page_delete", "a.b", "axb", "my_page_read"].map((name) => ({ name, inputSchema: {} }));
  const { added } = followList("wiki", wiki, (warning) => warnings.push(warning))(listed, async () => ({}));
  expect([[...added.keys()], warnings]).toEqual([["page_read", "a.b"], []]);
});

it("leaves out a server that is switched off, whatever it needs", () => {
  const { config, warnings } = read({ enabled: false, url: "${input:url}" });
  expect([Object.keys(config.mcp.servers), warnings]).toEqual([["sound"], []]);
});

it("reads a file of variables, and counts a token from a variable as a secret", () => {
  const folder = mkdtempSync(join(tmpdir(), "didactyl-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  writeFileSync(join(folder, ".env"), '\ufeffA="from the file"\r\nB=too\r\nDIDACTYL_LLM_API_KEY=sk-ours\r\n');
  const entry = { command: "wiki", args: ["${env:WIKI_TOKEN}"], envFile: ".env", env: { B: "own" } };
  const { config, secrets } = read(entry, join(folder, "config.json"));
  expect(config.mcp.servers.wiki?.env).toEqual({ A: "from the file", B: "own" });
  expect(secrets).toContain("open-sesame");
});

it.each(["mcpServers", "mcp_servers", "context_servers", "servers"])(
  "names the right place for a section called %s",
  (key) => {
    expect(parseConfig(`{"${key}":{}}`, "c").warnings).toEqual([expect.stringContaining('"mcp.servers"')]);
  },
);

it.each([
  ["off", { url, ...bearer("open-sesame"), disabled: true }],
  ["off, in another client's keys", { ...npx, environment: { WIKI_TOKEN: "open-sesame" }, enabled: false }],
  ["skipped", { url: `${url}?token=open-sesame`, ...npx }],
])("hides the secret of an entry that is %s", (_, entry) => {
  const { config, secrets } = read(entry);
  expect(Object.keys(config.mcp.servers)).toEqual(["sound"]);
  expect(secrets).toContain("open-sesame");
});
