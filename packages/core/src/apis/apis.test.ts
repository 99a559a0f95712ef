import { describe, expect, test } from "vitest";
import { fails, hi, ok, says, trickle } from "../../test/endpoint.ts";
import { exchange, serve, sse, tool } from "../../test/server.ts";

const IMAGE = "data:image/png;base64,AAAA";
const ARGUMENTS = '{"city":"Zürich"}';
const system = { role: "system", content: "Be brief." };

const thinking = { type: "thinking", thinking: "Hm.", signature: "sealed" };
const use = { type: "tool_use", id: "c1", name: "weather" };
const counts = { input_tokens: 10, cache_read_input_tokens: 80, cache_creation_input_tokens: 10, output_tokens: 7 };
const delta = (index, fields) => ({ type: "content_block_delta", index, delta: fields });
const response = {
  status: "completed",
  output: [
    { type: "reasoning", id: "rs_1", summary: [], encrypted_content: "sealed" },
    { type: "message", id: "msg_1", phase: "commentary", content: [{ type: "output_text", text: "Looking." }] },
    { type: "function_call", id: "fc_1", call_id: "c1", name: "weather", arguments: ARGUMENTS },
  ],
  usage: { input_tokens: 100, output_tokens: 7, input_tokens_details: { cached_tokens: 80 } },
};
const ollamaCalls = [{ id: "c1", function: { name: "weather", arguments: { city: "Zürich" } } }];
const ollamaEnd = { done: true, done_reason: "stop", prompt_eval_count: 100, eval_count: 7 };

/** One answer, with reasoning, text and a call, as each format sends it and must get it back. */
const FORMATS = {
  messages: {
    path: "/v1/messages",
    whole: {
      content: [thinking, { type: "text", text: "Looking." }, { ...use, input: { city: "Zürich" } }],
      stop_reason: "tool_use",
      usage: counts,
    },
    streamed: sse(
      { type: "message_start", message: { content: [], usage: { ...counts, output_tokens: 1 } } },
      { type: "content_block_start", index: 0, content_block: { type: "thinking", thinking: "", signature: "" } },
      delta(0, { thinking: "Hm." }),
      delta(0, { signature: "sealed" }),
      { type: "ping" },
      { type: "content_block_start", index: 1, content_block: { type: "text", text: "" } },
      delta(1, { text: "Look" }),
      delta(1, { text: "ing." }),
      { type: "content_block_start", index: 2, content_block: { ...use, input: {} } },
      delta(2, { partial_json: ARGUMENTS.slice(0, 5) }),
      delta(2, { partial_json: ARGUMENTS.slice(5) }),
      { type: "message_delta", delta: { stop_reason: "tool_use" }, usage: { output_tokens: 7, input_tokens: null } },
    ),
    cut: { content: [{ type: "text", text: "Half" }], stop_reason: "max_tokens" },
    cached: 80,
    followUp: {
      system: [{ type: "text", text: "Be brief." }],
      tools: [{ name: "weather", input_schema: { type: "object" } }],
      messages: [
        { role: "user", content: [{ source: { media_type: "image/png", data: "AAAA" } }, { text: "hi" }] },
        { role: "assistant", content: [thinking, { text: "Looking." }, { ...use, input: { city: "Zürich" } }] },
        { role: "user", content: [{ type: "tool_result", tool_use_id: "c1", content: "{}" }] },
      ],
    },
  },
  responses: {
    path: "/v1/responses",
    whole: response,
    streamed: sse(
      { type: "response.created", response: { status: "in_progress", output: [], error: null } },
      { type: "response.output_text.delta", delta: "Look" },
      { type: "response.output_text.delta", delta: "ing." },
      ...response.output.map((item) => ({ type: "response.output_item.done", item })),
      { type: "response.completed", response },
    ),
    cut: { status: "incomplete", output: [{ type: "message", content: [{ text: "Half" }] }] },
    cached: 80,
    followUp: {
      store: false,
      instructions: "Be brief.",
      tools: [{ type: "function", name: "weather", strict: false }],
      input: [
        { role: "user", content: [{ text: "hi" }, { type: "input_image", image_url: IMAGE }] },
        { type: "reasoning", summary: [], encrypted_content: "sealed" },
        { role: "assistant", content: "Looking.", phase: "commentary" },
        { type: "function_call", call_id: "c1", arguments: ARGUMENTS },
        { type: "function_call_output", call_id: "c1", output: "{}" },
      ],
    },
  },
  ollama: {
    path: "/api/chat",
    whole: { message: { content: "Looking.", thinking: "sealed", tool_calls: ollamaCalls }, ...ollamaEnd },
    streamed: [{ thinking: "sealed" }, { content: "Look" }, { content: "ing." }, { tool_calls: ollamaCalls }]
      .map((message) => ({ message, done: false }))
      .concat({ message: { content: "" }, ...ollamaEnd })
      .map((line) => JSON.stringify(line))
      .join("\n"),
    cut: { message: { content: "Half" }, done: true, done_reason: "length" },
    followUp: {
      truncate: false,
      options: { num_ctx: 16_384 },
      messages: [
        system,
        { role: "user", images: ["AAAA"] },
        { role: "assistant", thinking: "sealed", tool_calls: ollamaCalls },
        { role: "tool", tool_name: "weather" },
      ],
    },
  },
};

describe.each(Object.entries(FORMATS))("%s", (api, format) => {
  const tools = [tool("weather")];

  test("gives the same answer whole and streamed", async () => {
    const { ask, sent } = serve((body) => (body.stream ? trickle(format.streamed, 7) : Response.json(format.whole)), {
      api,
    });
    const shown = [];
    const whole = await ask({ tools });
    expect(whole.message).toMatchObject({
      content: "Looking.",
      calls: [{ id: "c1", name: "weather", arguments: ARGUMENTS }],
    });
    expect(whole.usage).toEqual({ input: 100, output: 7, cached: format.cached });
    expect(await ask({ tools, onText: (text) => shown.push(text) })).toEqual(whole);
    expect([shown, sent.map(({ path }) => path)]).toEqual([
      ["Look", "Looking."],
      [format.path, format.path],
    ]);
  });

  test("sends images, and sends reasoning back to its own model and no other", async () => {
    const own = serve(() => Response.json(format.whole), { api });
    const { message } = await own.ask({ tools });
    const messages = [system, { ...hi, images: [IMAGE] }, message, { role: "tool", callId: "c1", content: "{}" }];
    await own.ask({ tools, messages });
    expect(own.last()).toMatchObject(format.followUp);
    expect(JSON.stringify(own.last())).not.toMatch(/rs_1|fc_1/);
    for (const options of [{ api, model: "other" }, { api, baseUrl: "http://other.test" }, { api: "chat" }]) {
      const other = serve(() => (options.api === "chat" ? ok() : Response.json(format.whole)), options);
      await other.ask({ tools, messages });
      expect(JSON.stringify(other.last())).not.toContain("sealed");
    }
  });

  test("knows an answer that hit the limit, and a stream that broke off", async () => {
    expect((await serve(() => Response.json(format.cut), { api }).ask()).message).toMatchObject({
      content: "Half",
      cutOff: true,
    });
    const half = format.streamed.split("\n").slice(0, 3).join("\n");
    await expect(serve(() => trickle(`${half}\n`), { api }).ask({ onText() {} })).rejects.toThrow("broke off");
  });
});

test.each([
  ["messages", sse({ type: "ping" }, { type: "error", error: { type: "overloaded_error", message: "Overloaded" } })],
  ["responses", sse({ type: "response.failed", response: { error: { message: "Overloaded" } } })],
  ["responses", sse({ type: "error", message: "Overloaded" })],
  ["ollama", '{"message":{"content":"a"},"done":false}\n{"error":"Overloaded"}\n'],
])("an error inside a stream of %s is reported (%#)", async (api, stream) => {
  await expect(serve(() => trickle(stream), { api }).ask({ onText() {} })).rejects.toThrow("Overloaded");
});

describe("the wire format", () => {
  const answering = (_, path) =>
    path.endsWith("completions")
      ? ok()
      : Response.json(Object.values(FORMATS).find((each) => each.path === path).whole);

  test.each([
    [{ baseUrl: "api.openai.com" }, "/v1/responses"],
    [{ baseUrl: "https://api.anthropic.com" }, "/v1/messages"],
    [{ baseUrl: "192.168.1.5:11434" }, "/api/chat"],
    [{ baseUrl: "http://box.lan:9/api/chat" }, "/api/chat"],
    [{ baseUrl: "https://gateway.test/v1/messages" }, "/v1/messages"],
    [{ provider: "Anthropic" }, "/v1/messages"],
    [{ provider: "openai" }, "/v1/chat/completions"],
    [{ baseUrl: "api.openai.com", api: "chat" }, "/v1/chat/completions"],
  ])("for %j goes to %s", async (options, path) => {
    const { ask, sent } = serve(answering, options);
    await ask();
    expect(sent.map((each) => each.path)).toEqual([path]);
  });

  test("is Ollama's own at any address that turns out to be Ollama", async () => {
    const show = { model_info: { "general.architecture": "q", "q.context_length": 8192 }, capabilities: ["tools"] };
    const { model, ask, last } = serve(answering, {}, { "/api/ps": { models: [] }, "/api/show": show });
    expect(await model.window()).toMatchObject({ tokens: 8192, source: "server" });
    await ask({ messages: [{ ...hi, images: [IMAGE] }] });
    expect(last()).toMatchObject({
      options: { num_ctx: 8192 },
      messages: [{ content: expect.stringContaining("could not read it") }],
    });
  });

  test("falls back to chat behind a proxy that has nothing else, but not for a model that is missing", async () => {
    let reply = (_, __) => fails(404, "model not found");
    const { ask, sent } = serve((body, path) => reply(body, path), { provider: "anthropic" });
    await expect(ask()).rejects.toMatchObject({ code: "model_not_found" });
    reply = (_, path) => (path.endsWith("completions") ? ok() : fails(404, "no such route"));
    await ask();
    await ask();
    expect(sent.map(({ path }) => path.split("/").at(-1))).toEqual([
      "messages",
      "completions",
      "messages",
      "completions",
      "completions",
    ]);
  });

  const NEEDS_RESPONSES =
    "Function tools with reasoning_effort are not supported. Use /v1/responses or set reasoning_effort to 'none'.";

  test("becomes Responses when the server asks for it", async () => {
    const { ask, sent } = serve((body, path) =>
      path.endsWith("completions") ? fails(400, NEEDS_RESPONSES) : answering(body, path),
    );
    await ask();
    await ask();
    expect(sent.map(({ path }) => path)).toEqual(["/v1/chat/completions", "/v1/responses", "/v1/responses"]);
  });

  test.each([{ api: "chat" }, {}])(
    "stays chat with reasoning off, where Responses cannot be had: %j",
    async (options) => {
      const { ask, last } = serve(
        (body, path) =>
          path.endsWith("responses")
            ? fails(404, "no such route")
            : body.reasoning_effort === "none"
              ? ok()
              : fails(400, NEEDS_RESPONSES),
        options,
      );
      expect((await ask()).message.content).toBe("ok");
      expect(last().reasoning_effort).toBe("none");
    },
  );
});

describe("caching", () => {
  const messages = [system, ...exchange("one"), ...exchange("two"), hi];
  const marked = (body) =>
    [{ content: body.system }, ...body.messages].flatMap(({ content }) =>
      Array.isArray(content) ? content.filter((part) => part.cache_control).map(({ text }) => text) : [],
    );

  test.each([
    [{ api: "messages" }, () => Response.json(FORMATS.messages.whole)],
    [{ provider: "openrouter", model: "anthropic/claude-x" }, ok],
  ])("Claude gets marks after the system text, the earlier exchanges and the message: %j", async (options, reply) => {
    const { ask, last } = serve(reply, options);
    await ask({ messages });
    expect(marked(last())).toEqual(["Be brief.", "Noted.", "hi"]);
  });

  test.each([
    ["openai", { prompt_cache_key: "k" }],
    ["openrouter", { session_id: "k" }],
    ["other", {}],
  ])("the key goes to %s as %j", async (provider, fields) => {
    const { ask, last } = serve(ok, { provider });
    await ask({ cacheKey: "k" });
    expect(last()).toEqual({ model: "m", messages: [hi], ...fields });
  });
});

test("the effort and the extra body are passed on, and cannot replace the conversation", async () => {
  const extraBody = { options: { top_k: 5 }, keep_alive: "1h", messages: [] };
  const { ask, last } = serve(() => Response.json(FORMATS.ollama.whole), {
    api: "ollama",
    reasoningEffort: "none",
    extraBody,
  });
  await ask();
  expect(last()).toMatchObject({
    think: false,
    keep_alive: "1h",
    options: { num_ctx: 16_384, top_k: 5 },
    messages: [hi],
  });
});

test("Anthropic gets its key in its own header only", async () => {
  const { ask, sent } = serve(
    (_, path) => (path.endsWith("messages") ? Response.json(FORMATS.messages.whole) : says({})),
    { api: "messages" },
  );
  await ask();
  expect(["x-api-key", "authorization", "anthropic-version"].map((name) => sent[0].headers.get(name))).toEqual([
    "sk-very-secret-key",
    null,
    "2023-06-01",
  ]);
});
