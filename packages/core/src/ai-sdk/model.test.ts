import { describe, expect, test } from "vitest";
import { SDKS, serveProvider } from "../../test/ai-sdk.ts";
import { mailTools } from "../../test/mail.ts";
import { fromAiSdk } from "../ai-sdk.ts";
import { runWithTools } from "../index.ts";
import { modelCatalog } from "../models.ts";
import { call, chatCompletionsHandler } from "../testing.ts";

const failing = (status, message, headers?) => Response.json({ error: { message } }, { status, headers });
const event = (delta, finish_reason = null) =>
  `data: ${JSON.stringify({ choices: [{ index: 0, delta, finish_reason }] })}\n\n`;
const ask = (model, more = {}) =>
  model.complete({
    messages: [{ role: "user", content: "Hi" }],
    tools: [],
    signal: new AbortController().signal,
    ...more,
  });

/** Waits pass at once and are noted. The time limit passes only by `expire`. */
function quickClock() {
  const clock = {
    waits: [],
    now: () => 0,
    after(ms, run) {
      if (ms >= 120_000) clock.expire = run;
      else queueMicrotask(() => clock.waits.push(ms) && run());
      return () => {};
    },
  };
  return clock;
}

describe.each(SDKS)("a model of AI SDK $version", ({ provider }) => {
  async function serve(script, raw?, options = {}) {
    const served = await serveProvider(provider, script, raw);
    const clock = quickClock();
    return { ...served, clock, model: fromAiSdk(served.model, { clock, ...options }) };
  }

  test.each([false, true])("calls tools and reports its usage (streamed: %s)", async (isStreamed) => {
    const script = [[call("send", { text: "a" }), call("send", '{"text":1}')], "Both mails are on their way."];
    const { model, bodies } = await serve(script, undefined, { prices: { input: 1e6 }, maxTokens: 50 });
    const { tools, ran } = mailTools();
    const [shown, usage] = [[], []];
    const onText = isStreamed ? (text) => shown.push(text) : undefined;
    const { text } = await runWithTools({
      model,
      tools,
      system: "Be brief.",
      prompt: "Go",
      onText,
      onUsage: (each) => usage.push(each),
    });

    expect([text, ran]).toEqual([script[1], ["send a", "send 1"]]);
    expect(shown).toEqual(isStreamed ? ["Both mai", "Both mails are o", "Both mails are on their", text] : []);
    expect(usage).toEqual(Array(2).fill({ input: 10, output: 5, usd: 10 }));
    expect(bodies[1].messages.map(({ role }) => role)).toEqual(["system", "user", "assistant", "tool", "tool"]);
    expect(bodies[0]).toMatchObject({ max_tokens: 50 });
    expect(bodies[0].tools[0].function).toMatchObject({ name: "read", parameters: { properties: { text: {} } } });
  });

  test("sends images, and hands reasoning back to the model that wrote it", async () => {
    const thought = new Response(event({ reasoning_content: "Hmm." }) + event({ content: "A cat." }, "stop"));
    const { model, bodies } = await serve(() => thought);
    const user = { role: "user", content: "What is it?", images: ["data:image/png;base64,AAAA"] };
    const { message } = await ask(model, { messages: [user], onText() {} });
    await ask(model, { messages: [user, JSON.parse(JSON.stringify(message)), user], onText() {} });
    expect(bodies[0].messages[0].content[1].image_url.url).toBe(user.images[0]);
    expect(bodies[1].messages[1]).toMatchObject({ content: "A cat.", reasoning_content: "Hmm." });
  });

  test.each([
    ["invalid_api_key", 1, failing(401, "Bad key sk-secret")],
    ["out_of_credit", 1, failing(429, "You exceeded your current quota")],
    ["model_not_found", 1, failing(404, "No model for sk-secret")],
    ["rate_limited", 1, failing(429, "Slow down", { "retry-after": "600" })],
    ["model_unavailable", 4, failing(503, "Busy")],
    ["bad_response", 4, new Response("<html></html>")],
    ["blank_answer", 4, ""],
  ])("fails with %s after %i requests", async (code, requests, move) => {
    const { model, bodies } = await serve(() => move, undefined, { secrets: ["sk-secret"] });
    await expect(ask(model)).rejects.toMatchObject({ code, message: expect.not.stringContaining("sk-secret") });
    expect(bodies).toHaveLength(requests);
  });

  test("says so when nothing listens", async () => {
    const { model, close } = await serve([]);
    close();
    await expect(ask(model)).rejects.toMatchObject({ code: "model_unreachable" });
  });

  test("waits as long as the server asks", async () => {
    const moves = [failing(429, "Slow down", { "retry-after": "7" }), "Hello."];
    const { model, clock } = await serve(() => moves.shift());
    expect([(await ask(model)).message.content, clock.waits]).toEqual(["Hello.", [7000]]);
  });

  test.each([
    ["reports an error", (response) => response.end('data: {"error":{"message":"Overloaded"}}\n\n')],
    ["just ends", (response) => response.end()],
    ["is cut", (response) => response.destroy()],
  ])("starts the text over when a stream %s", async (_, end) => {
    let open = null;
    const { model } = await serve(["Hello."], (response, count) => {
      open = response;
      if (count === 1) response.write(event({ content: "Good" }));
      return count === 1;
    });
    const shown = [];
    await ask(model, { onText: (text) => shown.push(text) === 1 && end(open) });
    expect(shown).toEqual(["Good", "", "Hello."]);
  });

  test("learns its window from an overflow", async () => {
    const { model } = await serve(() => failing(400, "This model's maximum context length is 4096 tokens."));
    const messages = [{ role: "user", content: "word ".repeat(6000) }];
    await expect(ask(model, { messages })).rejects.toMatchObject({ code: "context_overflow" });
    expect(await model.window()).toMatchObject({ tokens: 4096, source: "refusal" });
  });

  test.each(["stopped", "did not finish"])("hangs up when it is ended: %s", async (message) => {
    const stop = new AbortController();
    let closed = null;
    const { model, clock } = await serve([], (response) => {
      closed = new Promise((resolve) => response.on("close", resolve));
      response.write(event({ content: "Good" }));
      return true;
    });
    const usage = [];
    const onText = () => (message === "stopped" ? stop.abort(new Error(message)) : clock.expire());
    await expect(ask(model, { signal: stop.signal, onText, onUsage: (each) => usage.push(each) })).rejects.toThrow(
      message,
    );
    await closed;
    expect(usage).toHaveLength(1);
  });

  test("gives way to a fallback after one retry", async () => {
    const { model, bodies } = await serve(() => failing(503, "Busy"));
    const spare = chatCompletionsHandler(["Spare."]);
    const catalog = modelCatalog(
      { base_url: "http://model.test", api: "chat", fallback: ["spare"] },
      { defaultModel: model, fetch: (url, init) => spare(new Request(url, init)) },
    );
    expect([(await ask(catalog.pick([]))).message.content, bodies.length]).toEqual(["Spare.", 2]);
  });
});

test("a model that cites a source has read foreign text, and one that is cut off says so", async () => {
  const content = [
    { type: "source", url: "https://a.example" },
    { type: "text", text: "It says" },
  ];
  const usage = { inputTokens: 9, outputTokens: 2, cachedInputTokens: 4 };
  const doGenerate = async () => ({ content, finishReason: "length", usage });
  expect(await ask(fromAiSdk({ specificationVersion: "v2", modelId: "m", doGenerate, doStream() {} }))).toEqual({
    message: { role: "assistant", content: "It says", foreign: true, cutOff: true },
    usage: { input: 9, output: 2, cached: 4 },
  });
});

test("a model's id is refused with the fix", () => {
  expect(() => fromAiSdk("openai/gpt-5")).toThrow("gateway(");
});
