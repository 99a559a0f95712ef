import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { bytes, event, SEEDED, says, trickle } from "../../test/endpoint.ts";
import { serve, tool } from "../../test/server.ts";

const tools = [tool("post")];
const ARGUMENTS = '{"text":"a } \\" <tool_call> b"}';
const JSON_CALL = `{"name": "post", "arguments": ${ARGUMENTS}}`;

describe("a call written as text", () => {
  test.each([
    JSON_CALL,
    `<think>Hm.</think>\n\`\`\`json\n${JSON_CALL}\n\`\`\``,
    `<tool_call>\n${JSON_CALL}\n</tool_call>`,
    `<tool_call>${JSON_CALL}`,
    `[TOOL_CALLS][${JSON_CALL}]`,
    `[TOOL_CALLS]post[ARGS]${ARGUMENTS}`,
    `<|python_tag|>{"type": "function", "name": "post", "parameters": ${ARGUMENTS}}`,
    JSON.stringify({ tool_calls: [{ type: "function", function: { name: "post", arguments: ARGUMENTS } }] }),
    `<function=post>${ARGUMENTS}</function>`,
    '<tool_call>\n<function=post>\n<parameter=text>\na } " <tool_call> b\n</parameter>\n</function>\n</tool_call>',
    '<function_calls><invoke name="post"><parameter name="text">a } " <tool_call> b</parameter></invoke></function_calls>',
    `<|channel|>analysis<|message|>Hm.<|end|><|start|>assistant<|channel|>commentary to=functions.post <|constrain|>json<|message|>${ARGUMENTS}<|call|>`,
  ])("is run when it is the whole answer: %s", async (content) => {
    const { message } = await serve(() => says({ content })).ask({ tools });
    expect([message.content, message.calls.map(({ name, arguments: args }) => [name, JSON.parse(args)])]).toEqual([
      "",
      [["post", JSON.parse(ARGUMENTS)]],
    ]);
  });

  test.each([
    `You could send ${JSON_CALL} for that.`,
    `${JSON_CALL}\nShall I?`,
    '{"name": "wipe", "arguments": {}}',
    `<tool_call>${JSON_CALL}</tool_call><tool_call>{"name": "wipe", "arguments": {}}</tool_call>`,
    '<tool_call>{"name": "post", "arguments": {"text": ',
    '[post(text="hi")]',
    '{"name": "wipe", "parameters": {}}',
    '{"post": {"text": "hi"}}',
    "<post>\n<text>hi</text>\n</post>",
    "<tool_use><name>post</name></tool_use>",
    'Thought: I should post.\nAction: post\nAction Input: {"text": "hi"}',
  ])("is asked for again otherwise, and is then shown as not run: %s", async (content) => {
    const { ask, sent } = serve(() => says({ content }));
    const { message } = await ask({ tools });
    expect(sent.map(({ body }) => body.messages.map(({ role }) => role).join())).toEqual([
      "user",
      "user,assistant,user",
    ]);
    expect([message.calls, message.content]).toEqual([
      undefined,
      `${content.trim()}\n\n[No tool ran for the call that is written above.]`,
    ]);
  });

  test.each([
    ['{"name": "Ada", "age": 36}', tools],
    ["The post (which I wrote) is up.", tools],
    [JSON_CALL, []],
  ])("is not seen in %s", async (content, offered) => {
    const { ask, sent } = serve(() => says({ content }));
    expect([(await ask({ tools: offered })).message, sent.length]).toEqual([{ role: "assistant", content }, 1]);
  });
});

test.each([
  "<thought>secret</thought>Héllo",
  "<reasoning>secret ``` </reasoning>Héllo",
  "<scratchpad>secret</scratchpad>Héllo",
  "<|inner_prefix|>secret<|inner_suffix|>Héllo",
  "[THINK]secret[/THINK]Héllo",
  "◁think▷secret◁/think▷Héllo",
  "<seed:think>secret</seed:think>Héllo",
  "<|begin_of_thought|>secret<|end_of_thought|><|begin_of_solution|>Héllo<|end_of_solution|>",
  "<|START_THINKING|>secret<|END_THINKING|><|START_RESPONSE|>Héllo<|END_RESPONSE|>",
  "<|channel>thought\nsecret<channel|>Héllo",
  "<|channel|>analysis<|message|>secret<|end|><|start|>assistant<|channel|>final<|message|>Héllo<|return|>",
])("reasoning never shows, wherever a stream splits it: %s", async (content) => {
  const property = fc.asyncProperty(fc.integer({ min: 1, max: 40 }), async (letters) => {
    const stream = content.match(new RegExp(`.{1,${letters}}`, "gsu")).map((piece) => event({ content: piece }));
    const shown = [];
    const { message } = await serve(() => trickle(stream.join("") + event({}, "stop"), 30)).ask({
      onText: (text) => shown.push(text),
    });
    expect([message.content, shown.filter((text) => !"Héllo".startsWith(text))]).toEqual(["Héllo", []]);
  });
  await fc.assert(property, { ...SEEDED, numRuns: 12 });
});

test("a delimiter in a code block stays", async () => {
  const content = "Like so:\n```xml\n<reasoning>why</reasoning>\n```";
  expect((await serve(() => says({ content })).ask()).message.content).toBe(content);
});

test("a delimiter that a sentence mentions stays, with all that follows it", async () => {
  const content = "Some models write a <think> tag, and then answer.";
  expect((await serve(() => says({ content })).ask()).message.content).toBe(content);
});

test.each([
  ["a string of megabytes", `{"a":"${"x".repeat(12e6)}"}`],
  ["a string that never ends", `{"a":"${'\\"'.repeat(90_000)}`],
  ["deep lists", "[".repeat(50_000) + "]".repeat(50_000)],
  ["a long word in a fence", `\`\`\`${"a".repeat(150_000)}`],
])("the search for a written call gets through %s", async (_, content) => {
  expect((await serve(() => says({ content })).ask({ tools })).message.content.length).toBe(content.length);
});

describe("a stream", () => {
  const piece = (args, more = {}) => ({ index: 0, ...more, function: { name: more.id && "post", arguments: args } });
  const whole = '{"a":{"b":1}}';
  const callsIn = async (pieces) => {
    const stream = pieces.map((each) => event({ tool_calls: [each] })).join("") + event({}, "tool_calls");
    return (await serve(() => trickle(stream, 50)).ask({ tools })).message.calls.map((call) => call.arguments);
  };

  test.each([
    ["whole, twice", [piece(whole, { id: "x" }), piece(whole, { id: "x" })]],
    ["piece by piece", [1, 2].flatMap(() => [piece("", { id: "x" }), piece('{"a":'), piece('{"b":1}}')])],
    ["under a new id", [piece(whole, { id: "x" }), piece(whole, { id: "y" })]],
    ["at a new index", [piece(whole, { id: "x" }), piece(whole, { id: "x", index: 1 })]],
    ["in pieces and then whole", [piece('{"a":', { id: "x" }), piece('{"b":1}}'), piece(whole)]],
    ["growing in each piece", [piece('{"a"', { id: "x" }), piece('{"a":{"b"', { id: "x" }), piece(whole, { id: "x" })]],
    ["first with empty arguments", [piece("{}", { id: "x" }), piece(whole, { id: "x" })]],
  ])("that sends a call %s makes one call", async (_, pieces) => {
    expect(await callsIn(pieces)).toEqual([whole]);
  });

  test("keeps two like calls that the model told apart, and arguments that broke off", async () => {
    expect(await callsIn([piece(whole, { id: "x" }), piece(whole, { id: "y", index: 1 })])).toEqual([whole, whole]);
    expect(await callsIn([piece('{"a":', { id: "x" }), piece('{"b":1}')])).toEqual(['{"a":{"b":1}']);
  });

  test("that never ends is ended", async () => {
    const endless = new ReadableStream({
      pull: (controller) => controller.enqueue(bytes(event({ content: "la ".repeat(5000) }))),
    });
    expect((await serve(() => new Response(endless)).ask()).message.cutOff).toBe(true);
  });
});

test.each([
  [{ model: "vendor/m:online" }, {}, true],
  [{ model: "sonar-pro" }, {}, true],
  [{ extraBody: { plugins: [{ id: "web" }] } }, {}, true],
  [{ extraBody: { web_search_options: {} } }, {}, true],
  [{}, { annotations: [{ type: "url_citation" }] }, true],
  [{ model: "a-research-model" }, { annotations: [] }, undefined],
])("with %j and %j in its answer, foreign is %s", async (options, fields, foreign) => {
  expect((await serve(() => says({ content: "ok", ...fields }), options).ask()).message.foreign).toBe(foreign);
});

describe("usage", () => {
  const counted = (more, content = "ok") =>
    Response.json({
      choices: [{ message: { content } }],
      usage: { prompt_tokens: 1000, completion_tokens: 100, prompt_tokens_details: { cached_tokens: 800 }, ...more },
    });
  const listing = { "/v1/models": { data: [{ id: "m", pricing: { prompt: "0.000002", completion: "0.00001" } }] } };

  test.each([
    ["the prices that are set", { prices: { input: 1, cached: 0.1, output: 5 } }, { cost: 9 }, 0.00078],
    ["the provider's own figure", {}, { cost: 0.5 }, 0.5],
    ["the prices that it lists", {}, {}, 0.003],
  ])("is priced by %s", async (_, options, more, usd) => {
    const { model, ask } = serve(() => counted(more), options, listing);
    await model.window();
    expect((await ask()).usage).toEqual({ input: 1000, output: 100, cached: 800, usd: expect.closeTo(usd, 8) });
  });

  test("counts blank answers, and not refusals", async () => {
    const replies = [new Response("", { status: 503 }), counted({}, " "), counted({})];
    const { ask, usage } = serve(() => replies.shift());
    await ask();
    expect(usage.map(({ input }) => input)).toEqual([1000, 1000]);
  });

  test.each(["stopped", "timed out"])("counts a request that was %s by an estimate", async (how) => {
    const stalled = new ReadableStream({
      start: (controller) => controller.enqueue(bytes(event({ content: "word ".repeat(80) }))),
    });
    const { ask, usage, expire } = serve(() => new Response(stalled));
    const stop = new AbortController();
    await expect(
      ask({ signal: stop.signal, onText: how === "stopped" ? () => stop.abort() : expire }),
    ).rejects.toThrow();
    expect(usage).toEqual([{ input: 6, output: 100 }]);
  });
});
