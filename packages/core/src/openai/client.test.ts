import { once } from "node:events";
import { createServer } from "node:http";
import fc from "fast-check";
import { describe, expect, onTestFinished, test } from "vitest";
import type { Clock } from "../clock.ts";
import type { Message, ModelRequest } from "../model.ts";
import { type OpenAIOptions, openaiCompatible } from "../openai.ts";
import { call, chatCompletionsHandler } from "../testing.ts";

const KEY = "sk-very-secret-key";
const NOW = Date.UTC(2030, 0, 1);
const SEEDED = { seed: 1, numRuns: 50 };
const hi: Message = { role: "user", content: "hi" };

const says = (message: object, finish_reason = "stop") => Response.json({ choices: [{ message, finish_reason }] });
const ok = () => says({ content: "ok" });
const fails = (status: number, message: string, headers = {}) =>
  Response.json({ error: { message } }, { status, headers });
const event = (delta: object, finish_reason?: string) =>
  `data: ${JSON.stringify({ choices: [{ delta, finish_reason }] })}\n\n`;
const bytes = (text: string) => new TextEncoder().encode(text);
const trickle = (text: string, size = 3) =>
  new Response(
    new ReadableStream({
      start(controller) {
        const all = bytes(text);
        for (let at = 0; at < all.length; at += size) controller.enqueue(all.slice(at, at + size));
        controller.close();
      },
    }),
  );

/** Plays the responses in turn and repeats the last. Waits pass at once; the timeout fires only when told to. */
function setup(responses: (Response | Error)[], options: Partial<OpenAIOptions> = {}) {
  const sent: Request[] = [];
  const bodies: { messages: Record<string, unknown>[]; [name: string]: unknown }[] = [];
  const waits: number[] = [];
  let timeOut = () => {};
  const clock: Clock = {
    now: () => NOW,
    after(ms, run) {
      if (ms === 120_000) timeOut = run;
      else {
        waits.push(ms);
        queueMicrotask(run);
      }
      return () => {};
    },
  };
  const model = openaiCompatible({
    baseUrl: "http://model.test",
    apiKey: KEY,
    model: "m",
    clock,
    async fetch(url, init) {
      const next = responses[Math.min(sent.length, responses.length - 1)] as Response | Error;
      sent.push(new Request(url, init));
      bodies.push(JSON.parse(String(init?.body)));
      if (next instanceof Error) throw next;
      return next.clone();
    },
    ...options,
  });
  const ask = (request: Partial<ModelRequest> = {}) =>
    model.complete({ messages: [hi], tools: [], signal: new AbortController().signal, ...request });
  return { ask, sent, bodies, waits, timeOut: () => timeOut() };
}

describe("the request", () => {
  test.each([
    ["http://model.test", "http://model.test/v1/chat/completions"],
    [" http://model.test/v1/ ", "http://model.test/v1/chat/completions"],
    ["http://model.test/chat/completions/", "http://model.test/chat/completions"],
    ["model.test/v1beta/openai?v=2", "https://model.test/v1beta/openai/chat/completions?v=2"],
    ["localhost:11434", "http://localhost:11434/v1/chat/completions"],
    ["https://openrouter.ai", "https://openrouter.ai/api/v1/chat/completions"],
  ])("goes from %s to %s", async (baseUrl, url) => {
    const { ask, sent, bodies } = setup([ok()], { baseUrl, apiKey: ` ${KEY}\n` });
    await ask();
    expect(sent[0]?.url).toBe(url);
    expect(sent[0]?.headers.get("authorization")).toBe(`Bearer ${KEY}`);
    expect(bodies).toEqual([{ model: "m", messages: [hi] }]);
  });

  test("refuses an address or a key that cannot be sent", () => {
    expect(() => setup([], { baseUrl: "ftp://model.test" })).toThrow(/http\(s\) address/);
    expect(() => setup([], { apiKey: "sk-a\nb" })).toThrow(/Copy it again/);
  });

  test("asks Anthropic for browser access", async () => {
    const { ask, sent } = setup([ok()], { baseUrl: "https://api.anthropic.com" });
    await ask();
    expect(sent[0]?.headers.get("anthropic-dangerous-direct-browser-access")).toBe("true");
  });

  test("is valid whatever the model wrote before", async () => {
    const handle = chatCompletionsHandler(({ results }) => `saw ${results.length}`);
    const { ask } = setup([], { fetch: (url, init) => handle(new Request(url, init)) });
    const calls = fc.array(
      fc.record({ id: fc.constantFrom("", "a", "f.x:0"), name: fc.string(), arguments: fc.string() }),
    );
    const turns = fc.array(fc.record({ content: fc.constantFrom("", " ", "text"), calls }), { maxLength: 4 });
    await fc.assert(
      fc.asyncProperty(turns, async (list) => {
        const history = list.flatMap((turn): Message[] => [
          { role: "assistant", ...turn },
          ...turn.calls.map(({ id }): Message => ({ role: "tool", callId: id, content: "{}" })),
        ]);
        const { message } = await ask({ messages: [hi, ...history] });
        expect(message.content).toBe(`saw ${list.flatMap((turn) => turn.calls).length}`);
      }),
      SEEDED,
    );
  });

  test("returns native fields to their own model only", async () => {
    const toolCall = { id: "a", type: "function", function: { name: "t", arguments: "{}" } };
    const plain = { role: "assistant", content: null, tool_calls: [toolCall] };
    const wire = {
      ...plain,
      reasoning_content: "hm",
      tool_calls: [{ ...toolCall, extra_content: { signature: "s" } }],
    };
    const own = setup([says(wire), ok()]);
    const messages: Message[] = [hi, (await own.ask()).message, { role: "tool", callId: "a", content: "{}" }];
    await own.ask({ messages });
    expect(own.bodies[1]?.messages[1]).toEqual(wire);
    for (const options of [{ model: "other" }, { baseUrl: "http://other.test" }]) {
      const other = setup([ok()], options);
      await other.ask({ messages });
      expect(other.bodies[0]?.messages[1]).toEqual(plain);
    }
  });
});

describe("the answer", () => {
  test.each([
    [
      {
        content: [
          { type: "reasoning", text: "x" },
          { type: "text", text: "a" },
          { type: "text", text: "b" },
        ],
      },
      "ab",
    ],
    [{ content: null, refusal: "No." }, "No."],
    [{ content: "<think>x</think>\n\na" }, "a"],
    [{ content: "a <Thinking>x" }, "a"],
    [{ content: "x `y`</think>a" }, "a"],
    [{ content: "Use `<think>` here" }, "Use `<think>` here"],
  ])("%j reads as %j", async (wire, content) => {
    expect((await setup([says(wire)]).ask()).message).toEqual({ role: "assistant", content });
  });

  test("gets string arguments and ids that the request has not used", async () => {
    const tool_calls = [
      { id: "old", function: { name: "t", arguments: { a: 1 } } },
      { id: "x", function: { name: "t", arguments: "" } },
      { id: "x", function: { name: "t" } },
      { function: { name: "t", arguments: "{broken" } },
    ];
    const { message } = await setup([says({ tool_calls }, "length")]).ask({
      messages: [
        hi,
        { role: "assistant", content: "", calls: [{ id: "old", ...call("t") }] },
        { role: "tool", callId: "old", content: "{}" },
      ],
    });
    expect(message.calls?.map((each) => each.arguments)).toEqual(['{"a":1}', "{}", "{}", "{broken"]);
    expect(new Set(["", "old", ...(message.calls ?? []).map((each) => each.id)]).size).toBe(6);
    expect(message.cutOff).toBe(true);
  });
});

describe("failures", () => {
  test.each([
    ["rate_limited", fails(429, `slow down, ${KEY}`)],
    ["model_unavailable", fails(408, "late")],
    ["model_unavailable", new Response("<html>Bad gateway</html>", { status: 502 })],
    ["model_unavailable", fails(200, "overloaded")],
    ["bad_response", new Response("<html>Log in</html>")],
    ["bad_response", new Response(event({ content: "half" }))],
    ["model_unavailable", new Response(`${event({ content: "half" })}data: {"error":{"message":"died"}}\n\n`)],
    ["blank_answer", Response.json({ choices: [] })],
    ["blank_answer", says({ content: "<think>only</think> " })],
    ["model_unreachable", new TypeError(`fetch failed ${KEY}`)],
  ])("%s is retried for a few seconds (%#)", async (code, response) => {
    expect((await setup([response, ok()]).ask()).message.content).toBe("ok");
    const { ask, sent, waits } = setup([response]);
    const error = await ask().catch((thrown) => thrown);
    expect(error).toMatchObject({ code, message: expect.stringContaining("model.test") });
    expect(error.message).not.toMatch(/secret|html/);
    expect(sent).toHaveLength(4);
    expect(waits.reduce((sum, ms) => sum + ms)).toBeLessThan(5000);
  });

  test.each([
    ["invalid_api_key", 401, `Incorrect API key provided: ${KEY}`],
    ["invalid_api_key", 400, "API key not valid. Please pass a valid API key."],
    ["out_of_credit", 402, "Pay up"],
    ["out_of_credit", 429, "You exceeded your current quota, please check your plan"],
    ["model_forbidden", 403, `${KEY} may not`],
    ["model_not_found", 404, "nope"],
    ["request_refused", 400, "odd"],
    ["context_overflow", 413, ""],
    ["context_overflow", 400, "This model's maximum context length is 8192 tokens."],
    ["context_overflow", 400, "prompt is too long: 210000 tokens > 200000 maximum"],
    ["context_overflow", 500, "the request exceeds the available context size, try increasing it"],
    ["context_overflow", 200, "the input length exceeds the context length"],
    ["context_overflow", 400, "The input token count (9) exceeds the maximum number of tokens allowed (8)."],
  ])("%s is not retried: %i %s", async (code, status, words) => {
    const { ask, sent } = setup([fails(status, words)]);
    await expect(ask()).rejects.toMatchObject({ code, message: expect.not.stringContaining(KEY) });
    expect(sent).toHaveLength(1);
  });

  test("Retry-After is obeyed up to a minute", async () => {
    const limited = (value: string) => fails(429, "", { "retry-after": value });
    const { ask, waits } = setup([limited("7"), limited(new Date(NOW + 9000).toUTCString()), limited("3600")]);
    await expect(ask()).rejects.toThrow(/in 3600 seconds/);
    expect(waits).toEqual([7000, 9000]);
  });

  test("an oversized body is refused", async () => {
    const endless = new ReadableStream({ pull: (controller) => controller.enqueue(bytes(`${"x".repeat(2 ** 20)}\n`)) });
    await expect(setup([], { fetch: async () => new Response(endless) }).ask()).rejects.toThrow(/32 MiB/);
  });

  test.each(["timeout", "abort"])("%s closes a socket whose body has stalled", async (how) => {
    let closed: Promise<unknown> | undefined;
    const server = createServer((_, response) => {
      closed = once(response, "close");
      response.write(event({ content: "half" }));
    });
    await once(server.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => void server.close());
    const { ask, timeOut } = setup([], { baseUrl: `127.0.0.1:${(server.address() as { port: number }).port}`, fetch });
    const controller = new AbortController();
    const onText = how === "timeout" ? timeOut : () => controller.abort(new Error("stopped"));
    await expect(ask({ signal: controller.signal, onText })).rejects.toThrow(
      how === "timeout" ? /within 120 seconds/ : "stopped",
    );
    await closed;
  });
});

describe("learning", () => {
  test.each([
    [
      "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.",
      { max_tokens: undefined, max_completion_tokens: 9000 },
    ],
    ["'temperature' does not support 0.5 with this model.", { temperature: undefined }],
    ['Unknown name "seed": Cannot find field.', { seed: undefined }],
    ["max_tokens: 9000 > 8192, which is the maximum for claude-20240620", { max_tokens: 8192 }],
    ["'max_tokens' is too large: 9000. This model's maximum context length is 4096 tokens", { max_tokens: 2048 }],
    ["Unrecognized request argument supplied: stream_options", { stream_options: undefined }],
    [
      "image input is not supported",
      { messages: [{ role: "user", content: expect.stringMatching(/^hi\s+\[An image/) }] },
    ],
  ])("remembers: %s", async (words, change) => {
    const { ask, bodies, waits } = setup([fails(400, words), ok()], { maxTokens: 9000, temperature: 0.5 });
    const request = { seed: 1, onText() {}, messages: [{ ...hi, images: ["data:image/png;base64,AA"] }] };
    await ask(request);
    await ask(request);
    const adjusted = { ...bodies[0], ...change };
    expect(bodies[0]).not.toEqual(adjusted);
    expect(bodies.slice(1)).toEqual([adjusted, adjusted]);
    expect(waits).toEqual([]);
  });

  test("one bad image does not turn images off", async () => {
    const { ask, bodies } = setup([fails(400, "You uploaded an unsupported image."), ok()]);
    const request = { messages: [{ ...hi, images: ["data:image/png;base64,AA"] }] };
    await ask(request);
    await ask(request);
    expect(bodies.map((body) => JSON.stringify(body).includes("image_url"))).toEqual([true, false, true]);
  });
});

describe("streaming", () => {
  test("never shows thinking, wherever the pieces split", async () => {
    await fc.assert(
      fc.asyncProperty(fc.integer({ min: 1, max: 12 }), fc.integer({ min: 1, max: 90 }), async (letters, size) => {
        const pieces = "<think>secret</think>Héllo 🌍<thinking>secret".match(new RegExp(`.{1,${letters}}`, "gu")) ?? [];
        const stream = `: ping\n\n${pieces.map((content) => event({ content })).join("")}data: [DONE]`;
        const shown: string[] = [];
        await setup([trickle(stream, size)]).ask({ onText: (text) => shown.push(text) });
        expect(shown.filter((text) => !"Héllo 🌍".startsWith(text))).toEqual([]);
        expect(shown.at(-1)).toBe("Héllo 🌍");
      }),
      SEEDED,
    );
  });

  test("holds text back once a model has shown that it omits the opening tag", async () => {
    const { ask } = setup([trickle(event({ content: "secret" }) + event({ content: "</think>ok" }, "stop"))]);
    await ask();
    const shown: string[] = [];
    await ask({ onText: (text) => shown.push(text) });
    expect(shown).toEqual(["ok"]);
  });

  test("merges reasoning, and splits calls that share an index", async () => {
    const detail = (rest: object) => ({
      reasoning_details: [{ type: "reasoning.text", index: 0, format: "f", ...rest }],
    });
    const toolCall = { tool_calls: [{ index: 0, function: call("t"), extra_content: { signature: "s" } }] };
    const deltas = [
      { reasoning: "a", ...detail({ text: "a" }) },
      { reasoning: "b", ...detail({ text: "b" }) },
      detail({ signature: "s" }),
      toolCall,
      toolCall,
    ];
    const { message } = await setup([trickle(deltas.map((delta) => event(delta)).join("") + event({}, "stop"))]).ask({
      onText() {},
    });
    expect(message.native?.fields).toEqual({ reasoning: "ab", ...detail({ text: "ab", signature: "s" }) });
    const expected = { ...call("t"), native: { extra_content: { signature: "s" } } };
    expect(message.calls).toMatchObject([expected, expected]);
  });

  test("gives the same calls and usage as a whole answer", async () => {
    const calls = [call("a", { text: "long enough to be split" }), call("b")];
    const handle = chatCompletionsHandler([calls]);
    const { ask } = setup([], { fetch: (url, init) => handle(new Request(url, init)) });
    const streamed = await ask({ onText() {} });
    expect(streamed).toMatchObject({ message: { calls }, usage: { input: 10, output: 5 } });
    expect(streamed).toEqual(await ask());
  });
});
