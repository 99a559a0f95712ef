import fc from "fast-check";
import { expect, test } from "vitest";
import { fails, hi, ok } from "../../test/endpoint.ts";
import { exchange, serve, tool } from "../../test/server.ts";
import { runLoop, tokensOfRequest } from "../index.ts";
import { modelCatalog } from "../models.ts";
import { call, scriptedModel } from "../testing.ts";

const long = [...exchange("word ".repeat(9600)), hi];
const loop = (model, prompt, more = {}) =>
  runLoop({
    model,
    prompt,
    tools: () => [],
    dispatch: async () => "{}",
    maxTurns: 5,
    signal: new AbortController().signal,
    ...more,
  });

test.each([
  "This model's maximum context length is 8192 tokens. However, you requested 12500 tokens (12000 in the messages, 500 in the completion).",
  "prompt is too long: 12,034 tokens > 8,192 maximum",
  "input length and `max_tokens` exceed context limit: 12000 + 21333 > 8192, decrease input length",
  "request (12010 tokens) exceeds the available context size (8192 tokens), try increasing it",
  "The input token count (12265) exceeds the maximum number of tokens allowed (8192)",
  "Prompt contains 12000 tokens and 0 draft tokens, too large for model with 8192 maximum context length",
  "Trying to keep the first 12857 tokens when context the overflows. However, the model is loaded with context length of only 8192 tokens",
  "Input validation error: `inputs` tokens + `max_new_tokens` must be <= 8192. Given: 12000 `inputs` tokens",
  "Your request exceeded model token limit: 8192 (requested: 12000)",
  "Range of input length should be [1, 8192]",
  "Request too large for model llama-3-70b-20240620 on tokens per minute (TPM): Limit 8192, Requested 12000",
  "Die Anfrage hat 12000 Token, erlaubt sind 8192.",
])("the window is read from: %s", async (words) => {
  const { ask, model } = serve((body) => (JSON.stringify(body).length > 33_000 ? fails(400, words) : ok()));
  await expect(ask({ messages: long })).rejects.toMatchObject({ code: "context_overflow" });
  expect(await model.window()).toMatchObject({ tokens: 8192, source: "refusal" });
});

test.each([
  "prompt too long; exceeded max context length by 1200 tokens",
  "Request too large: the limit is 1024 bytes",
  "the input length exceeds the context length",
])("with no window in it, one is guessed from the request: %s", async (words) => {
  const { ask, model } = serve(() => fails(400, words));
  await expect(ask({ messages: long })).rejects.toMatchObject({ code: "context_overflow" });
  expect((await model.window()).tokens).toBeCloseTo(9000, -2);
});

const show = (parameters = "") => ({
  model_info: { "general.architecture": "q", "q.context_length": 40_960 },
  parameters,
});

test.each([
  [
    {},
    {
      "/v1/models": {
        data: [
          { id: "other", max_model_len: 1 },
          { id: "m", max_model_len: 32_000 },
        ],
      },
    },
    32_000,
  ],
  [{ model: "m:online" }, { "/v1/models": { data: [{ id: "m", context_length: 64_000 }] } }, 64_000],
  [{}, { "/props": { default_generation_settings: { n_ctx: 4096 } } }, 4096],
  [{ contextTokens: 9000 }, { "/props": { default_generation_settings: { n_ctx: 4096 } } }, 9000],
  [{ provider: "ollama" }, { "/api/show": show() }, 16_384],
  [{ provider: "ollama" }, { "/api/show": show("num_ctx   6000") }, 6000],
  [
    { provider: "ollama" },
    { "/api/show": show(), "/api/ps": { models: [{ name: "m:latest", context_length: 32_768 }] } },
    32_768,
  ],
  [{ provider: "ollama", contextTokens: 999_999 }, { "/api/show": show() }, 40_960],
  [{}, {}, undefined],
])("with %j and a server that tells %j, the window is %s", async (options, pages, tokens) => {
  expect((await serve(ok, options, pages).model.window())?.tokens).toBe(tokens);
});

test("a model whose tokens are smaller than we estimate gets less room", async () => {
  const usage = { prompt_tokens: 24_000, completion_tokens: 1 };
  const { ask, model } = serve(() => Response.json({ choices: [{ message: { content: "ok" } }], usage }), {
    contextTokens: 32_000,
  });
  const before = (await model.window()).room;
  await ask({ messages: long });
  expect((await model.window()).room / before).toBeCloseTo(0.5, 1);
});

test("Ollama is asked for a smaller window when the machine cannot hold the first", async () => {
  const tooBig = () =>
    Response.json({ error: "model requires more system memory (9 GiB) than is available" }, { status: 500 });
  const { ask, last } = serve(
    (body) => (body.options.num_ctx > 8192 ? tooBig() : Response.json({ message: { content: "ok" } })),
    { api: "ollama" },
  );
  await ask();
  expect(last().options.num_ctx).toBe(8192);
});

test("a message that can never fit fails in plain words, and does not spoil the window", async () => {
  const { model } = serve(
    (body) => (JSON.stringify(body).length > 32_000 ? fails(400, "context length exceeded") : ok()),
    { contextTokens: 8000 },
  );
  await expect(loop(model, [{ role: "user", content: "word ".repeat(9000) }])).rejects.toThrow(
    "too long for the model",
  );
  expect(await model.window()).toMatchObject({ tokens: 8000, room: 7000 });
});

test("a fallback with a smaller window gets a smaller request", async () => {
  const fetch = async (url, { body = "" }) =>
    url.includes("big.test") || !body
      ? fails(401, "")
      : body.length > 20_000
        ? fails(400, "context length exceeded")
        : ok();
  const llm = {
    base_url: "http://big.test",
    model: "m",
    fallback: ["small/m"],
    providers: { small: { base_url: "http://small.test", context_tokens: 4096 } },
  };
  expect(await loop(modelCatalog(llm, { fetch }).pick([]), long)).toEqual({ status: "answered", text: "ok" });
});

test("whatever the thread and the results, a request fits, and keeps the system text, the question and each call's result", async () => {
  const size = fc.integer({ min: 1, max: 20_000 });
  const property = fc.asyncProperty(
    fc.array(size, { maxLength: 6 }),
    fc.array(size, { minLength: 1, maxLength: 4 }),
    async (earlier, results) => {
      const model = scriptedModel([results.map(() => call("read"))]);
      model.window = async () => ({ tokens: 2400, source: "settings", room: 2000 });
      const [system, question] = [
        { role: "system", content: "Be brief." },
        { role: "user", content: "When? ".repeat(200) },
      ];
      const summary = [
        { role: "user", content: "Summary", summary: true },
        { role: "assistant", content: "The gist." },
      ];
      const pending = [...results];
      const dispatch = async () => `Start ${"語x".repeat(pending.shift())}`;
      await loop(model, [system, ...summary, ...earlier.flatMap((n) => exchange("a".repeat(n))), question], {
        dispatch,
        tools: () => [tool("read")],
      });
      for (const request of model.requests) expect(tokensOfRequest(request)).toBeLessThanOrEqual(2000);
      const { messages, tools } = model.requests[1];
      expect([messages[0], messages.at(-results.length - 2), tools.length]).toEqual([system, question, 1]);
      expect(messages.slice(-results.length).every(({ content }) => content.startsWith("Start"))).toBe(true);
      expect(model.requests[0].messages[1].content).toBe("Summary");
    },
  );
  await fc.assert(property, { seed: 3, numRuns: 60 });
});

test("long text beside a call is cut to fit, and does not push the thread out", async () => {
  const { model, last } = serve(() => ok(), { contextTokens: 8000 });
  await runLoop({
    model,
    prompt: [...exchange("earlier"), hi],
    steps: [{ role: "assistant", content: "word ".repeat(50_000), calls: [{ id: "a", name: "t", arguments: "{}" }] }],
    tools: () => [tool("t")],
    dispatch: async () => "{}",
    maxTurns: 2,
    signal: new AbortController().signal,
  });
  expect(JSON.stringify(last()).length).toBeLessThan(20_000);
  expect(last().messages[0].content).toBe("earlier");
});
