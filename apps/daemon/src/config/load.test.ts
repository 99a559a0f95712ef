import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import fc from "fast-check";
import { nprofileEncode, npubEncode, nsecEncode } from "nostr-tools/nip19";
import { generateSecretKey, getPublicKey } from "nostr-tools/pure";
import { afterAll, describe, expect, it } from "vitest";
import { locateHome } from "../home/home.ts";
import { loadConfig } from "./load.ts";

const home = locateHome({ home: mkdtempSync(join(tmpdir(), "didactyl-config-")) });
afterAll(() => rmSync(home.folder, { recursive: true }));
const secret = generateSecretKey();
const pubkey = getPublicKey(secret);
const nsec = nsecEncode(secret);

function load(content, env = {}) {
  writeFileSync(
    home.configFile,
    typeof content === "string" || Buffer.isBuffer(content) ? content : JSON.stringify(content),
  );
  return loadConfig(home, env);
}
function failure(content, env) {
  try {
    load(content, env);
  } catch (error) {
    expect(error.name).toBe("DidactylError");
    return error.message;
  }
  throw new Error("the config was accepted");
}

describe("a config as people type it", () => {
  it("reads like a clean one", () => {
    const clean = load({
      admin: { pubkey },
      relays: ["wss://relay.example"],
      llm: { base_url: "https://llm.example/v1", model: "m" },
      tools: { max_turns: 3, shell: { enabled: true, timeout_seconds: 5, allowlist: ["git status", "ls"] } },
    });
    const typed = load(
      `\uFEFF// mine\r\n{\r\n\u00a0\u00a0"admin": " nostr:${nprofileEncode({ pubkey })} ", /* me */\r\n` +
        `"relays ": "Relay.Example/, wss://relay.example", "timezone": "", "budget": null,\r\n` +
        `"llm": { "base_url": " llm.example/v1/ ", "model": "m ", "api_key": "" },\r\n` +
        `"tools": { "max_turns": "3", "shell_timeout_seconds": 5, "shell_allowlist": "git status, ls", "shell": { "enabled": "Yes" } },}\r\n`,
    );
    expect(typed).toEqual(clean);
    expect(clean.settings).toEqual({ admin: { pubkey }, llm: { base_url: "https://llm.example/v1", model: "m" } });
  });

  it.each(["", " \n", "// nothing yet\n", "{}"])("gives safe defaults for %j", (text) => {
    const { config, settings } = load(text);
    expect(settings).toEqual({});
    expect(config).toMatchObject({
      relays: [],
      http: { host: "127.0.0.1", port: 8484 },
      tools: { shell: { enabled: false } },
    });
  });

  it("keeps the environment's values apart from the file's", () => {
    const { config, settings, overrides, secrets } = load(
      { relays: ["wss://file.example"], llm: { model: "file", providers: { other: { api_key: "sk-other" } } } },
      {
        DIDACTYL_ADMIN: npubEncode(pubkey),
        DIDACTYL_RELAYS: "a.example b.example",
        DIDACTYL_LLM_API_KEY: "sk-env",
        DIDACTYL_LLM_MODEL: "",
      },
    );
    expect(config.relays.map((url) => new URL(url).host)).toEqual(["a.example", "b.example"]);
    expect(overrides).toEqual({ admin: { pubkey }, llm: { api_key: "sk-env" } });
    expect(JSON.stringify(settings)).not.toContain("sk-env");
    expect(secrets).toEqual(["sk-other", "sk-env"]);
  });

  it.each([
    [{ relay: [] }, '"relays"'],
    [{ tools: { shell: { timeoutSeconds: 1 } } }, '"tools.shell.timeout_seconds"'],
    [{ llm: { providers: { mine: { apikey: "k" } } } }, '"llm.providers.mine.api_key"'],
    [{ admin: { pubky: "x" } }, '"admin.pubkey"'],
    [{ api_key: "k" }, '"llm.api_key"'],
    [{ "http.port": 1 }, 'inside "http"'],
  ])("warns about %j", (config, advice) => {
    expect(load(config).warnings).toEqual([expect.stringContaining(advice)]);
  });
});

describe("a wrong config", () => {
  it.each([
    ['{\n"relays": []\n"llm": {}}', /line 3, column 1: A comma is missing/],
    ["{ “relays”: [] }", /line 1.*straight double quotes/],
    ['{"tools": {"working_directory": "C:\\Users"}}', /backslash twice/],
    ['{"tools": {}, "tools": {}}', /"tools" is set twice/],
    ["[]", /keys and values inside/],
    [{ http: { port: 70000 } }, /http\.port: Use at most 65535/],
    [{ http: { host: "localhost:80" } }, /http\.host: .*no scheme or port/],
    [{ tools: { max_turns: "ten" } }, /tools\.max_turns: Use a number/],
    [{ tools: { shell: { enabled: "maybe" } } }, /tools\.shell\.enabled: Use true or false/],
    [{ tools: { shell: { sandbox: "yes" } } }, /tools\.shell\.sandbox: Use one of "auto"/],
    [{ tools: { shell_allowlist: ["ls"], shell: { allowlist: [] } } }, /disagrees with tools\.shell\.allowlist/],
    [{ relays: ["wss://ok.example", "not a relay"] }, /relays\[1\]: /],
    [{ version: 2 }, /newer Didactyl/],
  ])("names the place and the fix: %j", (content, message) => {
    expect(failure(content)).toMatch(message);
  });

  it("refuses what is too big, too deep or not UTF-8", () => {
    expect(failure(" ".repeat(2 ** 20 + 1))).toMatch(/1 MiB/);
    expect(failure("[".repeat(500_000))).toMatch(/nested/);
    expect(failure(Buffer.from("\uFEFF{}", "utf16le"))).toMatch(/UTF-8/);
  });

  it("never repeats a secret, wherever it was pasted", () => {
    expect(failure({ admin: { pubkey: nsec } })).toMatch(/admin\.pubkey: That is a secret key/);
    expect(failure({}, { DIDACTYL_ADMIN: nsec })).toMatch(/^DIDACTYL_ADMIN: That is a secret key/);
    const said = [
      { admin: nsec },
      { timezone: nsec },
      { tools: { offer: nsec } },
      { http: { port: nsec } },
      `{"admin": ${nsec}}`,
    ].map((content) => failure(content));
    expect([...said, ...load({ [nsec]: 1 }).warnings].join()).not.toContain(nsec.slice(5, 20));
  });

  it("loads or explains any value under any section", () => {
    const section = fc.constantFrom(
      "admin",
      "relays",
      "llm",
      "tools",
      "http",
      "mcp",
      "signer",
      "security",
      "__proto__",
    );
    fc.assert(
      fc.property(section, fc.jsonValue(), (key, value) => {
        try {
          expect(load(`{"${key}": ${JSON.stringify(value)}}`).config.tools.shell.enabled).toBe(false);
        } catch (error) {
          expect(error.code).toBe("bad_config");
        }
      }),
      { seed: 1, numRuns: 200 },
    );
  });
});
