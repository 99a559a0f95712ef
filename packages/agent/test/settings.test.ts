import { type AgentOptions, relayPool } from "@didactyl/agent";
import { call } from "@didactyl/core/testing";
import { memoryStorage } from "@didactyl/nostr";
import { describe, expect, test } from "vitest";
import { world } from "./world.ts";

const llm = { base_url: "https://one.example/v1", api_key: "sk-first-secret", model: "small" };

/** An agent whose admin and model come from its settings alone. */
function settled() {
  const w = world();
  const requests: { url: string; key: string | null; model: string }[] = [];
  const modelFetch: typeof fetch = async (url, init) => {
    const { model } = JSON.parse(String(init?.body));
    requests.push({ url: String(url), key: new Headers(init?.headers).get("authorization"), model });
    return Response.json({ choices: [{ message: { role: "assistant", content: "Hi." } }] });
  };
  return {
    w,
    async restart(options: Partial<AgentOptions>) {
      if (w.agent) await w.stop();
      await w.clock.advance(2000);
      await w.start({ admin: undefined, model: undefined, overrides: {}, modelFetch, ...options });
      await w.clock.advance(1000);
    },
    async used() {
      await w.ask("Hello");
      return requests.at(-1);
    },
    async put(d: string, value: unknown) {
      const content = await w.signer.nip44.encrypt(w.pubkey, JSON.stringify(value));
      w.relay.put(await w.signer.signEvent({ kind: 30078, created_at: w.now() + 1, tags: [["d", d]], content }));
      await w.clock.advance(2000);
    },
    async record(d: string) {
      const [event] = w.relay.find({ authors: [w.pubkey], "#d": [d] });
      return event && JSON.parse(await w.signer.nip44.decrypt(w.pubkey, event.content));
    },
  };
}

test("the file's settings come back in an empty home, and overrides do not", async () => {
  const { w, restart, used } = settled();
  const settings = { admin: { pubkey: w.admin.pubkey }, llm, timezone: "Asia/Tokyo" };
  await restart({ settings, overrides: { llm: { model: "for-now" } } });
  expect((await used())?.model).toBe("for-now");
  expect((await w.ask("/model large")).text).toContain("fixed by the environment");
  await restart({ storage: memoryStorage() });
  expect(await w.say("/timezone")).toEqual([expect.stringContaining("Asia/Tokyo")]);
  expect(await used()).toEqual({
    url: `${llm.base_url}/chat/completions`,
    key: "Bearer sk-first-secret",
    model: "small",
  });
});

test("the later edit wins, key by key", async () => {
  const { w, restart, used, record } = settled();
  await restart({ settings: { llm: { ...llm, temperature: 1 } } });
  await w.ask("/model large");
  await w.ask("/timezone america/new york");
  await restart({ settings: { llm: { ...llm, max_tokens: 99 } } });
  expect(await record("llm_config")).toEqual({ ...llm, model: "large", max_tokens: 99 });
  expect(await record("agent_config")).toEqual({ version: 1, timezone: "America/New_York" });
  await restart({ settings: { llm: { ...llm, model: "tiny" } } });
  expect((await used())?.model).toBe("tiny");
});

test("a new address never gets the old one's key", async () => {
  const { restart, used } = settled();
  await restart({ settings: { llm } });
  await restart({ storage: memoryStorage(), overrides: { llm: { base_url: "https://env.example/v1" } } });
  expect(await used()).toMatchObject({ url: expect.stringContaining("env.example"), key: null });
  await restart({ storage: memoryStorage(), settings: { llm: { base_url: "https://two.example/v1" } } });
  expect(await used()).toMatchObject({ url: expect.stringContaining("two.example"), key: null, model: "small" });
});

describe("a key stays with its server", () => {
  const other = "https://two.example/v1";
  const { api_key, base_url, model } = llm;
  const keyless = { url: expect.stringMatching(/two\.example|openai/), key: null };

  test.each([
    ["the address is removed, which leaves the provider's", { ...llm, provider: "openai" }, { base_url: null }],
    [
      "a further provider takes the main one's name",
      { provider: "openai", api_key, model },
      { providers: { OpenAI: { base_url: other } } },
    ],
    [
      "the further provider that is the main one moves",
      { provider: "mine", providers: { mine: { base_url } }, api_key, model },
      { providers: { mine: { base_url: other } } },
    ],
    [
      "the main provider takes the name of a further one",
      { ...llm, providers: { ppq: { api_key: "sk-second-secret" } } },
      { provider: "ppq", base_url: other },
    ],
  ])("when %s", async (_, stored, change) => {
    const { w, restart, used } = settled();
    await restart({ settings: { llm: stored } });
    await w.settle(w.agent.configure({ llm: change }));
    expect(await used()).toMatchObject(keyless);
  });

  test("when the file's key is renewed after a move, or the environment names another address", async () => {
    const { w, restart, used } = settled();
    await restart({ settings: { llm } });
    await w.settle(w.agent.configure({ llm: { base_url: other } }));
    const settings = { llm: { ...llm, api_key: "sk-renewed-secret" } };
    await restart({ settings });
    expect(await used()).toMatchObject({ url: `${base_url}/chat/completions`, key: "Bearer sk-renewed-secret" });
    await restart({ settings, overrides: { llm: { base_url: other } } });
    expect(await used()).toMatchObject(keyless);
  });

  test("when it comes from the environment, also across a restart", async () => {
    const { w, restart, used, put } = settled();
    const overrides = { llm: { api_key } };
    await put("llm_config", { base_url, model });
    await restart({ overrides });
    expect((await used())?.key).toBe(`Bearer ${api_key}`);
    await expect(w.settle(w.agent.configure({ llm: { base_url: other } }))).rejects.toThrow("one.example");
    await put("llm_config", { base_url: other, model });
    expect(await used()).toMatchObject(keyless);
    await restart({ overrides });
    expect(await used()).toMatchObject(keyless);
    expect(w.warnings.at(-1)?.message).toContain("only for https://one.example/v1");
    await restart({ overrides: { llm: { api_key: "sk-for-the-second" } } });
    expect((await used())?.key).toBe("Bearer sk-for-the-second");
  });
});

test("a name that leads to no model is refused, and so is removing a provider that is in use", async () => {
  const { w, restart } = settled();
  const providers = { spare: { base_url: "https://two.example/v1" } };
  await restart({ settings: { llm: { ...llm, providers, fallback: ["spare/large", "vendor/large"] } } });
  const change = (to) => w.settle(w.agent.configure({ llm: to }));
  for (const name of ["Spare", "spare/", "ollama", "/large", "https://two.example/v1"])
    await expect(change({ fallback: ["large", name] })).rejects.toThrow("names no model");
  await expect(change({ providers: {} })).rejects.toThrow("spare/large");
  expect((await w.ask("/model spare")).text).toContain("names no model");
  await change({ providers: {}, fallback: ["vendor/large"] });
  expect(w.agent.settings().llm).toEqual({ ...llm, providers: {}, fallback: ["vendor/large"] });
});

test("what was just spent is today's in any time zone, and older days are kept", async () => {
  const { w, restart, used } = settled();
  const days = () => w.agent.status().usage.map(({ date, requests }) => `${date} ${requests}`);
  await restart({ settings: { llm, timezone: "UTC" } });
  await used();
  await w.ask("/timezone Pacific/Kiritimati");
  expect(days()).toEqual(["2026-01-02 1"]);
  await used();
  await restart({ settings: { llm, timezone: "Pacific/Pago_Pago" } });
  expect(days()).toEqual(["2026-01-01 2"]);
  await w.clock.advance(3 * 86_400_000);
  await used();
  await restart({ settings: { llm, timezone: "Pacific/Pago_Pago" } });
  expect(days()).toEqual(["2026-01-04 1", "2026-01-01 2"]);
});

test("global_llm is the fallback, another runtime's edit is live, and sharing keeps the other namespaces", async () => {
  const { w, restart, used, put, record } = settled();
  await put("user-settings", { theme: { dark: true }, global_llm: { ...llm, model: "shared", extra: 1 } });
  await restart({});
  expect((await used())?.model).toBe("shared");
  await put("llm_config", { ...llm, model: "own", temperature: "hot", unknown: "kept" });
  expect((await used())?.model).toBe("own");
  expect(w.warnings[0]?.message).toContain("llm.temperature");
  await w.ask("/model other");
  await w.ask("/model share");
  expect(await record("llm_config")).toMatchObject({ model: "other", unknown: "kept", temperature: "hot" });
  expect(await record("user-settings")).toEqual({
    theme: { dark: true },
    global_llm: { ...llm, model: "other", extra: 1 },
  });
});

test("the file applies at once while a relay is silent, and is stored when it is back", async () => {
  const { w, restart, used, record } = settled();
  const away = w.network.add(undefined, { down: true });
  await restart({ settings: { llm }, transport: relayPool([w.relay.url, away.url], { ...w.network, clock: w.clock }) });
  expect((await used())?.model).toBe("small");
  expect(await record("llm_config")).toBeUndefined();
  away.faults.down = false;
  await w.clock.advance(60_000);
  expect(await record("llm_config")).toEqual(llm);
});

test("an unreadable record is left alone, and the file stands in", async () => {
  const { w, restart, used, put, record } = settled();
  await put("llm_config", ["not", "an", "object"]);
  await restart({ settings: { llm } });
  expect((await used())?.model).toBe("small");
  expect((await w.ask("/model large")).text).toContain("left as it is");
  expect(await record("llm_config")).toEqual(["not", "an", "object"]);
});

test("model_get shows no key", async () => {
  const w = world([call("model_get")]);
  await w.start({ settings: { llm: { ...llm, providers: { two: { api_key: "sk-second-secret" } } } } });
  await w.ask("Which model?");
  expect(w.results()).toEqual([{ success: true, model: "scripted", providers: ["two"] }]);
});

test("configure changes, removes and checks settings", async () => {
  const { w, restart, record } = settled();
  await restart({ settings: { llm: { ...llm, temperature: 1 } } });
  await w.settle(w.agent.configure({ admin: { pubkey: w.admin.pubkey }, llm: { temperature: null, model: "large" } }));
  expect(await w.say("Hello")).toEqual(["Hi."]);
  expect(await record("llm_config")).toEqual({ ...llm, model: "large" });
  await expect(w.agent.configure({ timezone: "Mars" })).rejects.toThrow("timezone: That is not a time zone");
  expect(w.agent.settings().timezone).toBeUndefined();
});
