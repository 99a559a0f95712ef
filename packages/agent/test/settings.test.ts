import { type AgentOptions, relayPool } from "@didactyl/agent";
import { call } from "@didactyl/core/testing";
import { memoryStorage } from "@didactyl/nostr";
import { expect, test } from "vitest";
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
