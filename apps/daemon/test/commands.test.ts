import { existsSync, readdirSync, statSync, writeFileSync } from "node:fs";
import { parse } from "jsonc-parser";
import { npubEncode, nsecEncode } from "nostr-tools/nip19";
import { generateSecretKey, getPublicKey } from "nostr-tools/pure";
import { describe, expect, it } from "vitest";
import { makeHome } from "./home.ts";
import { API_KEY, calling, serveModel } from "./model.ts";

const secret = generateSecretKey();
const nsec = nsecEncode(secret);
const npub = npubEncode(getPublicKey(secret));

describe("start", () => {
  it("makes private keys, answers `ask` through a tool, logs no secret and stops cleanly", async () => {
    const model = await serveModel(({ role }) =>
      role === "tool" ? { content: "All\x1b[2J done" } : calling("nostr_npub"),
    );
    const home = makeHome({ llm: model.llm });
    writeFileSync(home.path("SYSTEM.md"), "\uFEFFYou are a heron.");
    const daemon = await home.start();
    const key = JSON.parse(home.read("key.json"));

    expect(await home.run(["ask", "Keep", API_KEY, "and", key.words])).toMatchObject({ code: 0, stdout: "All done\n" });
    expect(model.requests[0].messages[0].content).toContain("You are a heron.");
    expect((await fetch(`http://127.0.0.1:${daemon.ready.port}/health`)).status).toBe(200);
    for (const name of ["key.json", "owner-key.json", "run.json", "data"])
      expect(statSync(home.path(name)).mode & 0o077).toBe(0);

    const { code, stdout, stderr } = await daemon.stop();
    expect(code).toBe(0);
    expect(daemon.events()).toContainEqual(expect.objectContaining({ event: "call", tool: "nostr_npub" }));
    expect(stdout).toContain(home.path("key.json"));
    for (const hidden of [API_KEY, key.nsec, key.words, "\\u001b"]) expect(stdout + stderr).not.toContain(hidden);
    expect(readdirSync(home.folder)).not.toEqual(
      expect.arrayContaining([expect.stringMatching(/^(run|new-key)\.json$/)]),
    );
  });

  it("refuses a second daemon, and after a crash `ask` runs the same agent itself", async () => {
    const home = makeHome();
    const daemon = await home.start();
    const second = await home.run([]);
    expect(second.code).toBe(1);
    expect(second.stderr).toContain(`already running in ${home.folder} (process ${daemon.ready.pid})`);
    expect(second.stderr).toContain(`"didactyl chat --home ${home.folder}"`);
    await daemon.stop("SIGKILL");
    const { stdout, stderr } = await home.run(["ask", "/nostr_npub"]);
    expect(stdout, stderr).toContain(daemon.ready.npub);
  });

  it("makes no key file when DIDACTYL_NSEC is set", async () => {
    const home = makeHome();
    const { stdout } = await home.run(["chat"], { DIDACTYL_NSEC: nsec }, "/nostr_npub\n\nhello\n");
    expect(stdout).toMatch(new RegExp(`${npub}.*model`, "si"));
    expect(existsSync(home.path("key.json"))).toBe(false);
  });

  it("names a port in use", async () => {
    const { port } = await serveModel(() => 500);
    const { code, stderr } = await makeHome({ http: { port } }).run(["start"]);
    expect([code, stderr]).toEqual([1, expect.stringContaining(`Port ${port} on 127.0.0.1 is in use`)]);
  });

  it.each([
    [{ admin: { pubkey: nsec } }, [], /admin\.pubkey: That is a secret key/],
    [{ http: { enabled: false } }, [], /Nothing could reach the agent/],
    [{}, ["--config", "/no/such/didactyl.json"], /no file at/],
    [{}, ["strat"], /Did you mean "start"/],
  ])("explains bad input in one line and makes no key: %#", async (config, args, message) => {
    const home = makeHome(config);
    const { code, stdout, stderr } = await home.run(args);
    expect([code, stderr.trim().split("\n")]).toEqual([1, [expect.stringMatching(message)]]);
    expect(stdout + stderr).not.toContain(nsec);
    expect(existsSync(home.path("key.json"))).toBe(false);
  });

  it("leaves a damaged key file alone", async () => {
    const home = makeHome();
    const damaged = `{"version":1,"nsec":"${nsec}`;
    writeFileSync(home.path("key.json"), damaged);
    const { code, stderr } = await home.run(["start"]);
    expect([code, stderr, home.read("key.json")]).toEqual([1, expect.stringMatching(/key\.json is damaged/), damaged]);
  });
});

describe("init", () => {
  it("edits a config without losing comments, and keeps the old API key from a new endpoint", async () => {
    const home = makeHome(
      `// top\r\n{\r\n  "llm": {\r\n    // why\r\n    "api_key": "sk-old", // old\r\n    "temperature": 0.2,\r\n  },\r\n}\r\n`,
    );
    const { code, stdout } = await home.run([
      "init",
      "--provider",
      "OpenAI",
      "--no-check",
      "--admin",
      `nostr:${npub}`,
      "--public-relays",
    ]);
    expect(code).toBe(0);
    expect(home.read("config.json")).toMatch(/\/\/ top.*\/\/ why.*\/\/ old/s);
    expect(parse(home.read("config.json"))).toMatchObject({
      admin: { pubkey: npub },
      llm: { provider: "openai", api_key: null, temperature: 0.2 },
      relays: expect.arrayContaining([expect.stringContaining("nos.lol")]),
      lookup_relays: [expect.stringContaining("purplepag.es")],
    });
    expect(statSync(home.path("config.json")).mode & 0o077).toBe(0);
    expect(stdout).not.toContain(JSON.parse(home.read("key.json")).words.split(" ").slice(0, 2).join(" "));
  });

  it("tries the model once, and says in plain words that the key is wrong", async () => {
    const { llm, requests } = await serveModel(() => 401);
    const home = makeHome();
    const { stdout } = await home.run(["init", "--base-url", llm.base_url, "--model", llm.model, "--api-key", API_KEY]);
    expect(stdout).toMatch(/API key/);
    expect(stdout).not.toContain(API_KEY);
    expect(requests).toHaveLength(1);
    expect((await home.run(["ask", "hello"])).stdout).toMatch(/API key/);
  });

  it("refuses an nsec as the admin, and changes nothing", async () => {
    const home = makeHome("{}");
    const { code, stderr } = await home.run(["init", "--admin", nsec]);
    expect([code, stderr, home.read("config.json")]).toEqual([
      1,
      expect.stringMatching(/^--admin: That is a secret key/),
      "{}",
    ]);
  });
});
