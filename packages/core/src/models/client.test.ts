import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { event, hi, KEY, ok, SEEDED, says, setup, trickle } from "../../test/endpoint.ts";
import type { Message } from "../model.ts";
import { call, chatCompletionsHandler } from "../testing.ts";

describe("the request", () => {
  test.each([
    ["http://model.test", "http://model.test/v1/chat/completions"],
    [" http://model.test/v1/ ", "http://model.test/v1/chat/completions"],
    ["http://model.test/chat/completions/", "http://model.test/chat/completions"],
    ["model.test/v1beta/openai?v=2", "https://model.test/v1beta/openai/chat/completions?v=2"],
    ["localhost:11434", "http://localhost:11434/v1/chat/completions"],
    ["192.168.1.5:8080", "http://192.168.1.5:8080/v1/chat/completions"],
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
      { id: "x", function: { name: "u" } },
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
    const toolCall = (input) => ({
      tool_calls: [{ index: 0, function: call("t", input), extra_content: { signature: "s" } }],
    });
    const deltas = [
      { reasoning: "a", ...detail({ text: "a" }) },
      { reasoning: "b", ...detail({ text: "b" }) },
      detail({ signature: "s" }),
      toolCall({ n: 1 }),
      toolCall({ n: 2 }),
    ];
    const { message } = await setup([trickle(deltas.map((delta) => event(delta)).join("") + event({}, "stop"))]).ask({
      onText() {},
    });
    expect(message.native?.fields).toEqual({ reasoning: "ab", ...detail({ text: "ab", signature: "s" }) });
    const native = { extra_content: { signature: "s" } };
    expect(message.calls).toMatchObject([1, 2].map((n) => ({ ...call("t", { n }), native })));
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
