import { expect, test } from "vitest";
import { type LlmSettings, modelCatalog } from "../openai.ts";
import { scriptedModel } from "../testing.ts";

const llm: LlmSettings = {
  provider: "ppq",
  base_url: "http://main.test",
  api_key: "main-key",
  model: "big",
  providers: {
    other: { base_url: "http://other.test", api_key: "other-key" },
    llamacpp: {},
    broken: { base_url: "ftp://x" },
  },
  aliases: { cheap: "other/small", cheaper: "cheap", a: "b", b: "a" },
  fallback: ["cheap"],
};
const request = {
  messages: [{ role: "user" as const, content: "hi" }],
  tools: [],
  signal: new AbortController().signal,
};

function setup(statuses: Record<string, number> = {}, settings = llm) {
  const sent: string[] = [];
  const failed: string[] = [];
  const catalog = modelCatalog(settings, {
    onFallback: (name) => failed.push(name),
    clock: {
      now: () => 0,
      after(ms, run) {
        if (ms < 60_000) queueMicrotask(run);
        return () => {};
      },
    },
    async fetch(url, init) {
      const { model } = JSON.parse(String(init?.body));
      sent.push(`${new URL(String(url)).hostname} ${model} ${new Headers(init?.headers).get("authorization")}`);
      return Response.json({ choices: [{ message: { content: model } }] }, { status: statuses[model] ?? 200 });
    },
  });
  return { catalog, sent, failed };
}

test.each([
  [" Cheaper ", { provider: "other", model: "small" }],
  ["ppq/x", { provider: "ppq", model: "x" }],
  ["anthropic/claude", { provider: "ppq", model: "anthropic/claude" }],
  ["constructor", { provider: "ppq", model: "constructor" }],
  ["a", undefined],
])("%j leads to %j", (reference, expected) => {
  expect(setup().catalog.describe(reference)).toEqual(expected);
});

test("falls back in order, gives each endpoint its own key, and stays with what worked", async () => {
  const { catalog, sent, failed } = setup({ local: 404, big: 503 });
  const model = catalog.pick(["broken/x", "llamacpp/local"]);
  await model?.complete(request);
  await model?.complete(request);
  const big = "main.test big Bearer main-key";
  const small = "other.test small Bearer other-key";
  expect(sent).toEqual(["127.0.0.1 local null", big, big, small, small]);
  expect(failed).toEqual(["x", "local", "big"]);
  expect([model?.name, catalog.pick([])?.name]).toEqual(["small", "big"]);
});

test("keeps the default key from a provider of the same name at another address", async () => {
  const { catalog, sent } = setup({}, { ...llm, providers: { ppq: { base_url: "http://other.test" } } });
  await catalog.pick(["ppq/x"])?.complete(request);
  expect(sent).toEqual(["other.test x null"]);
});

test("reports every failure when all fail", async () => {
  const model = setup({ big: 401, small: 402 }).catalog.pick([]);
  await expect(model?.complete(request)).rejects.toThrow(/API key.*out of credit/s);
});

test("does not fall back on an overflow or an abort", async () => {
  const { catalog, failed } = setup({ big: 413 });
  await expect(catalog.pick([])?.complete(request)).rejects.toMatchObject({ code: "context_overflow" });
  const signal = AbortSignal.abort(new Error("stopped"));
  await expect(catalog.pick([])?.complete({ ...request, signal })).rejects.toThrow("stopped");
  expect(failed).toEqual([]);
});

test("has no model unless one is set or given", async () => {
  expect(modelCatalog({}).pick(["x"])).toBeUndefined();
  const model = modelCatalog({}, { defaultModel: scriptedModel(["mine"]) }).pick(["x"]);
  expect((await model?.complete(request))?.message.content).toBe("mine");
});
