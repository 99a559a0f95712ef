// No refusal sticks: its cause is found and left out, whether or not the server says what it was.
import { describe, expect, test } from "vitest";
import { fails, hi, ok, says } from "../../test/endpoint.ts";
import { exchange, serve, tool } from "../../test/server.ts";

const tools = Array.from({ length: 20 }, (_, n) => tool(`t${n}`));
const names = (body) => (body.tools ?? []).map((each) => each.function.name);
const holds = (text) => (body) => JSON.stringify(body).includes(text);
const called = [
  hi,
  { role: "assistant", content: "", calls: [{ id: "toolu_1", name: "t1", arguments: "{}" }] },
  { role: "tool", callId: "toolu_1", content: "{}" },
];

describe.each([400, 500, 502])("a refusal with HTTP %i and no reason", (status) => {
  /** Asks twice. The second time must cost one request. */
  async function settle(isRefused, request, options) {
    const server = serve((body) => (isRefused(body) ? fails(status, "Something went wrong.") : ok()), options);
    expect((await server.ask(request)).message.content).toBe("ok");
    const before = server.sent.length;
    await server.ask(request);
    expect(server.sent.length).toBe(before + 1);
    return server;
  }

  test("of one tool drops that tool, and says so", async () => {
    const { last, omitted } = await settle((body) => names(body).includes("t13"), { tools });
    expect(names(last())).toEqual(tools.map(({ name }) => name).filter((name) => name !== "t13"));
    expect(omitted[0]).toEqual({ kind: "tool", name: "t13", reason: "The server refused it: Something went wrong." });
  });

  test("of a keyword makes the schemas plainer, and drops no tool", async () => {
    const odd = tool("odd", { a: { type: ["string", "number"] }, $top: { type: "integer" } });
    const { last, omitted } = await settle((body) => holds("anyOf")(body) || holds("$top")(body), {
      tools: [...tools, odd],
    });
    expect([last().tools.at(-1).function.parameters.properties, omitted]).toEqual([{ a: { type: "string" } }, []]);
  });

  test("of too many tools keeps as many as it takes", async () => {
    const { last } = await settle((body) => names(body).length > 11, { tools });
    expect(names(last())).toHaveLength(11);
  });

  test("of any tool goes on without them", async () => {
    const { last, omitted } = await settle((body) => body.tools, { tools });
    expect([last().tools, omitted[0].reason]).toEqual([undefined, expect.stringContaining("takes no tools")]);
  });

  test.each(["seed", "top_k", "cache_control"])("of %s leaves only that out", async (name) => {
    const options = { model: "claude", temperature: 0.5, maxTokens: 900, extraBody: { top_k: 3 } };
    const { last } = await settle(holds(`"${name}"`), { tools, seed: 1 }, options);
    expect(
      ["seed", "top_k", "cache_control", "temperature", "max_tokens", "tools"].filter(
        (each) => !holds(`"${each}"`)(last()),
      ),
    ).toEqual([name]);
  });

  test("of an earlier exchange leaves only that out", async () => {
    const messages = [..."abcde"].flatMap((letter) => exchange(`about ${letter}`)).concat(hi);
    const { last } = await settle(holds("about d"), { tools, messages });
    expect(JSON.stringify(last()).match(/about \w/g)).toEqual(["about a", "about b", "about c", "about e"]);
  });

  test("of tools beside a parameter leaves out the parameter", async () => {
    const { last } = await settle((body) => body.tools && body.temperature, { tools, seed: 1, temperature: 0.5 });
    expect([names(last()).length, last().temperature, last().seed]).toEqual([20, undefined, 1]);
  });

  test("of two parameters together leaves out one", async () => {
    const extraBody = { top_p: 0.9, provider: { zdr: true } };
    const { last } = await settle(
      (body) => body.temperature && body.top_p,
      { temperature: 0.5 },
      { extraBody, maxTokens: 900 },
    );
    expect([last().temperature, last()]).toEqual([
      undefined,
      expect.objectContaining({ ...extraBody, max_tokens: 900 }),
    ]);
  });

  test("of a long description shortens it", async () => {
    const wordy = { ...tool("wordy"), description: "x".repeat(2000) };
    const { last } = await settle(holds("x".repeat(1025)), { tools: [wordy] });
    expect(names(last())).toEqual(["wordy"]);
  });

  test.each(['"content":null', "toolu_"])("of %s in a call changes its form, and keeps the call", async (text) => {
    const { last } = await settle(holds(text), { tools, messages: called });
    expect(last().messages.map(({ role }) => role)).toEqual(["user", "assistant", "tool"]);
  });

  test("of an exchange does not blame an earlier call, which needs tools beside it", async () => {
    const messages = [...called, { role: "assistant", content: "Done." }, ...exchange("forbidden"), hi];
    const isRefused = (body) => holds("forbidden")(body) || (holds("tool_calls")(body) && !body.tools);
    expect((await settle(isRefused, { tools, messages })).last().messages).toHaveLength(5);
  });

  test("of the length is an overflow, and teaches the window", async () => {
    const { ask, model } = serve((body) => (JSON.stringify(body).length > 16_000 ? fails(status, "Zu lang.") : ok()));
    const messages = [...exchange("word ".repeat(2000)), ...exchange("word ".repeat(2000)), hi];
    await expect(ask({ tools, messages })).rejects.toMatchObject({ code: "context_overflow" });
    expect((await model.window()).tokens).toBeLessThan(4200);
  });

  test("of everything, or of the message itself, blames nothing", async () => {
    for (const isRefused of [() => true, holds("forbidden")]) {
      let isOn = true;
      const { ask, last, omitted } = serve((body) => (isOn && isRefused(body) ? fails(status, "No.") : ok()));
      const request = { tools, seed: 1, messages: [...exchange("earlier"), { role: "user", content: "forbidden" }] };
      await expect(ask(request)).rejects.toThrow("No.");
      isOn = false;
      await ask(request);
      expect([names(last()).length, last().seed, last().messages.length, omitted]).toEqual([20, 1, 3, []]);
    }
  });
});

test("a call in a probe's answer is never handed on", async () => {
  const calling = () => says({ tool_calls: [{ id: "a", function: { name: "t1", arguments: "{}" } }] });
  const { ask } = serve((body) =>
    names(body).includes("t2") ? fails(400, "") : holds("Say OK")(body) ? calling() : ok(),
  );
  expect((await ask({ tools })).message).toEqual({ role: "assistant", content: "ok" });
});

test("a tool's argument is not taken for the parameter of the same name", async () => {
  const refusal = "Invalid schema for function 't3': in context=('properties', 'temperature'), unknown keyword.";
  const { ask, last } = serve((body) => (names(body).includes("t3") ? fails(400, refusal) : ok()), {
    temperature: 0.5,
  });
  await ask({ tools });
  expect([last().temperature, names(last()).length]).toEqual([0.5, 19]);
});

test("a word in a refusal does not drop the owner's parameter of that name", async () => {
  const { ask, last } = serve((body) => (names(body).includes("t3") ? fails(400, "Provider returned error") : ok()), {
    extraBody: { provider: { zdr: true } },
  });
  await ask({ tools });
  expect([last().provider, names(last()).length]).toEqual([{ zdr: true }, 19]);
});

test.each([
  ["This function schema is not supported", (body) => names(body).includes("t3"), 19],
  ["Tools are not supported with stream", (body) => body.tools && body.stream, 20],
])("not every tool is dropped for: %s", async (words, isRefused, kept) => {
  const { ask, last } = serve((body) => (isRefused(body) ? fails(400, words) : ok()));
  await ask({ tools, onText() {} });
  expect(names(last())).toHaveLength(kept);
});

test("a call that the server found malformed is asked for again", async () => {
  const { ask, sent } = serve(() => (sent.length > 1 ? ok() : fails(400, "See 'failed_generation' for details.")));
  await ask({ tools });
  expect(sent.map(({ body }) => names(body).length)).toEqual([20, 20]);
});

test.each([
  [
    "chat",
    { choices: [{ message: {}, finish_reason: "content_filter" }] },
    { choices: [{ message: { content: "ok" } }] },
  ],
  ["messages", { content: [], stop_reason: "refusal" }, { content: [{ type: "text", text: "ok" }] }],
  [
    "responses",
    { output: [], status: "incomplete", incomplete_details: { reason: "content_filter" } },
    { output: [{ type: "message", content: [{ text: "ok" }] }] },
  ],
])("an exchange that trips a filter does not stop later answers, in %s", async (api, stopped, answered) => {
  const { ask } = serve((body) => Response.json(holds("forbidden")(body) ? stopped : answered), { api });
  await expect(ask({ messages: [{ role: "user", content: "forbidden" }] })).rejects.toThrow("content filter");
  expect((await ask({ messages: [...exchange("forbidden"), hi] })).message.content).toBe("ok");
});

describe("the window is not shrunk", () => {
  const messages = [...exchange("forbidden"), ...exchange("word ".repeat(3000)), hi];

  test.each([
    [403, "Daily token limit reached."],
    [500, "failed to process prompt: context deadline exceeded"],
    [400, "`max_tokens` must be less than or equal to `8192`, which is less than the `context_window` for this model"],
  ])("by HTTP %i: %s", async (status, words) => {
    const { ask, model } = serve((body) => (body.max_tokens <= 8192 && status === 400 ? ok() : fails(status, words)));
    await ask({ messages, maxTokens: 16_000 }).catch(() => {});
    expect(await model.window()).toBeUndefined();
  });

  test("by a probe that is longer than the request", async () => {
    const { ask, model } = serve((body) => {
      if (JSON.stringify(body).length > 20_000) return fails(400, "prompt is too long");
      return holds("forbidden")(body) ? fails(400, "No.") : ok();
    });
    await ask({ messages });
    expect(await model.window()).toBeUndefined();
  });

  test("to the space for the answer", async () => {
    const { ask, model } = serve(() => fails(400, "Prompt is too long: 3800 tokens, with 1024 kept for the answer"));
    await ask({ messages }).catch(() => {});
    expect((await model.window()).tokens).toBeGreaterThan(2500);
  });
});

test("one garbled reply does not change a wire format that has worked", async () => {
  const answer = { content: [{ type: "text", text: "ok" }] };
  const { ask, sent } = serve(() => (sent.length === 2 ? new Response("<html></html>") : Response.json(answer)), {
    provider: "anthropic",
  });
  await ask();
  await ask();
  expect(sent.map(({ path }) => path)).toEqual(Array(3).fill("/v1/messages"));
});

test("reasoning that is bound to other tools is not sent again, and new reasoning still is", async () => {
  let count = 0;
  const { ask, last } = serve(
    (body) =>
      holds("signed 1")(body)
        ? fails(
            400,
            "messages.1.content.0: Invalid `signature` in `thinking` block. The block is bound to a different conversation.",
          )
        : Response.json({
            content: [
              { type: "thinking", thinking: "", signature: `signed ${++count}` },
              { type: "text", text: "ok" },
            ],
          }),
    { api: "messages" },
  );
  const messages = [hi];
  for (let n = 0; n < 3; n++) messages.push((await ask({ messages })).message, hi);
  expect(JSON.stringify(last()).match(/signed \d/g)).toEqual(["signed 2"]);
});

test.each([
  ["function_response.name: Name cannot be empty.", (body) => !body.messages.at(-1).name],
  ["System role not supported", (body) => body.messages[0].role === "system"],
  ["registry.ollama.ai/library/m does not support tools", (body) => body.tools],
])("is learned at once from: %s", async (words, isRefused) => {
  const { ask, sent } = serve((body) => (isRefused(body) ? fails(400, words) : ok()));
  const calls = [{ id: "a", name: "t1", arguments: "{}" }];
  const messages = [
    { role: "system", content: "Be brief." },
    hi,
    { role: "assistant", content: "", calls },
    { role: "tool", callId: "a", content: "{}" },
  ];
  await ask({ tools, messages });
  expect([sent.length, holds("Be brief.")(sent[1].body)]).toEqual([2, true]);
});

test("what was learned is dropped after a day, as the server may have changed", async () => {
  let isOld = true;
  const { ask, last, clock } = serve((body) => (isOld && body.seed ? fails(400, "Unknown name seed") : ok()));
  await ask({ seed: 1 });
  isOld = false;
  clock.time += 25 * 3_600_000;
  await ask({ seed: 1 });
  expect(last().seed).toBe(1);
});
