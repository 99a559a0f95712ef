import { writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { testPerson } from "@didactyl/nostr/testing";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { nprofileEncode } from "nostr-tools/nip19";
import { expect, it, onTestFinished, vi } from "vitest";
import { testBunker } from "../../../../packages/signer-interface/test/bunker.ts";
import { serveRelay } from "../../../browser/test/servers.ts";
import { makeHome } from "../home.ts";
import { serveWeb } from "../web.ts";

const entry = fileURLToPath(new URL("../../dist/didactyl.js", import.meta.url));
const program = (home, ...flags) => ({
  command: process.execPath,
  args: [entry, "mcp", "--home", home.folder, ...flags],
});

async function connect(home, ...flags) {
  const client = new Client({ name: "test", version: "1" });
  const errors = [];
  client.onerror = (error) => errors.push(error);
  await client.connect(new StdioClientTransport({ ...program(home, ...flags), stderr: "ignore" }));
  onTestFinished(() => client.close());
  const call = async (name, input = {}) =>
    JSON.parse((await client.callTool({ name, arguments: input })).content[0].text);
  return { client, call, errors };
}

it("lets the SDK's client read public data, and do more only if the owner lists it", async () => {
  const home = makeHome();
  const { npub } = await home.start().then(async ({ ready, stop }) => (await stop()) && ready);
  const { client, call, errors } = await connect(home);
  const names = (await client.listTools()).tools.map(({ name }) => name);
  expect(names).toEqual(expect.arrayContaining(["nostr_query", "nostr_profile_get"]));
  expect(names.join()).not.toMatch(/post|crypt|memory|task|note|config|local|list/);
  expect(await call("nostr_npub")).toMatchObject({ success: true, npub });

  // The connected client does not hold the home.
  const daemon = await home.start();
  const note = { kind: 1, content: "Emu" };
  for (const name of ["nostr_post", "memory_recall", "nostr_decrypt", "approve"])
    expect((await call(name, note)).error).toContain("is not offered");
  const hinted = nprofileEncode({ pubkey: "ab".repeat(32), relays: [`ws://127.0.0.1:${(await serveWeb()).port}`] });
  expect((await call("nostr_query", { filter: { authors: [hinted] } })).error).toContain("more than read");

  const writer = await connect(home, "--offer", "nostr_post,memory_recall");
  const besideDaemon = (await writer.client.listTools()).tools.map(({ name }) => name);
  expect(besideDaemon.sort()).toEqual([...names, "nostr_post", "memory_recall"].sort());
  expect(await writer.call("nostr_post", note)).toMatchObject({ success: true });
  expect(JSON.stringify(await call("nostr_query", { filter: { kinds: [1] } }))).toContain("Emu");
  expect((await home.run(["ask", "/nostr_npub {}"])).stdout).toContain(npub);
  const called = ({ events }) => events().flatMap(({ event, tool }) => (event === "call" ? tool : []));
  expect(called(daemon)).toEqual(["nostr_post", "nostr_query", "nostr_npub"]);

  // A crash leaves the socket's file behind.
  await daemon.stop("SIGKILL");
  expect(await call("nostr_npub")).toMatchObject({ success: true, npub });
  const restarted = await home.start();
  expect(await call("nostr_npub")).toMatchObject({ success: true, npub });
  await vi.waitFor(() => expect(called(restarted)).toEqual(["nostr_npub"]));
  expect(errors).toEqual([]);
  expect(await home.run(["mcp", "--offer", "nostr_pots"])).toMatchObject({
    code: 1,
    stdout: "",
    stderr: expect.stringContaining("Did you mean nostr_post?"),
  });
}, 90_000);

it("does not loop when the daemon's config names it as a server", async () => {
  const home = makeHome();
  const mcp = { servers: { me: { ...program(home), effect: "none", reads: [] } }, offer: ["task_list"] };
  writeFileSync(home.path("config.json"), JSON.stringify({ http: { port: 0 }, mcp }));
  const { ready, events, stop } = await home.start();
  await vi.waitFor(() => expect(events().some(({ server }) => server === "me")).toBe(true), 40_000);
  expect((await home.run(["ask", "/me__nostr_npub {}"])).stdout).toContain(ready.npub);
  expect((await home.run(["ask", "/me__task_list {}"])).stdout).toContain('"success":true');
  expect((await home.run(["mcp"])).stderr).not.toMatch(/MCP servers|me__/);
  expect((await home.run(["mcp", "--offer", "me__nostr_npub"])).stderr).toContain("There is no tool called");
  await stop();
}, 90_000);

it("has the admin asked about a post as them, and the doctor tests their signer without pairing", async () => {
  const relay = await serveRelay();
  const [admin, bunker] = [testPerson(relay), testBunker(relay)];
  const requests = bunker.watch();
  await bunker.start({ upstream: admin.signer });
  const home = makeHome({ relays: [relay.url], admin: { pubkey: admin.pubkey, bunker: bunker.link } });
  const daemon = await home.start();
  async function doctor() {
    const { stdout } = await home.run(["doctor", "--json"]);
    return JSON.parse(stdout).checks.findLast(({ check }) => check === "admin");
  }
  expect(await doctor()).toMatchObject({ status: "warn", remedy: expect.stringContaining("/signer") });

  const { call } = await connect(home, "--offer", "nostr_post");
  const result = await call("nostr_post", { content: "Emu", as: "admin" });
  expect([result, requests]).toEqual([{ success: false, error: expect.stringContaining("has been asked") }, []]);
  await vi.waitFor(() => expect(admin.inbox.at(-1).text).toContain('"content":"Emu"'), 20_000);
  await home.run(["ask", /\/approve \w+/.exec(admin.inbox.at(-1).text)[0]]);
  expect(relay.find({ kinds: [1] })).toMatchObject([{ pubkey: admin.pubkey, content: "Emu" }]);
  expect(await doctor()).toMatchObject({ status: "ok", detail: expect.stringContaining("Your signer answers") });
  expect((await daemon.stop()).stdout).not.toContain("sesame");
}, 90_000);
