import fc from "fast-check";
import { expect, test } from "vitest";
import { LINK, mailTools } from "../test/mail.ts";
import { runWithTools } from "./index.ts";
import { call, scriptedModel } from "./testing.ts";

const send = (text) => call("send", { text });
const stored = (value) => JSON.parse(JSON.stringify(value));

function setUp(script, shared = {}) {
  const { tools, ran } = mailTools();
  const model = scriptedModel(script);
  return { ran, model, run: (more) => runWithTools({ model, tools, ...shared, ...more }) };
}

test("runs the calls and answers, and the messages carry the conversation on", async () => {
  const { run, ran, model } = setUp([send("hi"), "Sent."], { system: "Be brief." });
  const [shown, heard] = [[], []];
  const first = await run({ prompt: "Say hi", onText: (text) => shown.push(text), onMessage: (m) => heard.push(m) });
  expect(first).toMatchObject({ status: "answered", text: "Sent.", labels: [], messages: heard });
  expect(shown).toEqual(["Sent."]);
  await run({ prompt: "Again", messages: first.messages });
  expect(ran).toEqual(["send hi", "send hi"]);
  const { messages } = model.requests[2];
  expect(messages.map(({ role }) => role)).toEqual(["system", "user", "assistant", "tool", "assistant", "user"]);
  expect(JSON.stringify(messages)).not.toContain("labels");
});

test.each([
  [true, ["read", "send hi"]],
  [false, ["read"]],
  ["no", ["read"]],
])("after foreign text a send goes to the callback, which says %j", async (verdict, expected) => {
  const { run, ran } = setUp([call("read"), send("hi")]);
  const asked = [];
  const result = await run({ prompt: "Go", approve: async (approval) => asked.push(approval) && verdict });
  expect(asked).toMatchObject([
    { tool: "send", input: { text: "hi" }, reason: expect.any(String), description: { summary: "send this mail" } },
  ]);
  expect([result.status, result.labels, ran]).toEqual(["answered", ["foreign"], expected]);
});

test("without a callback it returns the question, and an answer covers that call alone", async () => {
  const { run, ran } = setUp([call("read"), [send("a"), send("b")], send("a")]);
  const answer = ({ messages, approval }, approved) => run(stored({ messages, answer: { approval, approved } }));
  const first = await run({ prompt: "Go" });
  const second = await answer(first, true);
  const third = await answer(second, false);
  expect([first, second, third].map(({ approval }) => approval.input.text)).toEqual(["a", "b", "a"]);
  expect((await answer({ ...third, approval: first.approval }, true)).status).toBe("asking");
  const altered = { ...third.approval, input: { text: "c" } };
  expect((await answer({ ...third, approval: altered }, true)).status).toBe("asking");
  expect(ran).toEqual(["read", "send a"]);
});

test("a new prompt says no to what waits, and still counts what was read", async () => {
  const { run, ran, model } = setUp([call("read"), send("a")]);
  const { messages, approval } = await run({ prompt: "Go" });
  model.script = [send("a")];
  expect((await run({ prompt: "Well?", messages, answer: { approval, approved: true } })).status).toBe("asking");
  expect(ran).toEqual(["read"]);
});

test.each([
  ["a prompt marked as foreign", [send("a")], { labels: ["foreign"] }],
  ["a result that marks itself", [call("peek"), send("a")]],
  ["any payment", [call("pay")]],
  ["a made-up address", [call("read"), call("open", { text: `${LINK}?secret` })]],
  ["an address that the model had echoed", [call("read", { text: LINK }), call("open", { text: LINK })]],
  ["one that it had decoded", [call("peek"), call("decode", { text: btoa(LINK) }), call("open", { text: LINK })]],
])("%s makes it ask", async (_, script, more) => {
  expect((await setUp(script).run({ prompt: "Go", ...more })).status).toBe("asking");
});

test("an address from the user or from a page may be opened", async () => {
  const { run, ran } = setUp([call("read"), call("open", { text: LINK }), call("open", { text: "https://a.example" })]);
  await run({ prompt: "Compare with https://a.example." });
  expect(ran).toEqual(["read", `open ${LINK}`, "open https://a.example"]);
});

test("a stored result that lost its labels counts as foreign", async () => {
  const { run } = setUp([send("a")]);
  const { messages } = await run({ prompt: "Go" });
  expect((await run({ prompt: "Go", messages: messages.map(({ labels: _, ...rest }) => rest) })).status).toBe("asking");
});

test("the model hears of a bad call and of no secret, until its turns run out", async () => {
  const { run, model } = setUp([call("nothing"), call("send", "{"), call("read", { text: 'a "long key"' }), "Late."]);
  const { status, messages } = await run({ prompt: "Go", maxTurns: 3, secrets: ['"long key"', "a"] });
  expect([status, model.requests.length]).toEqual(["limit", 3]);
  expect(messages.filter(({ role }) => role === "tool").map(({ content }) => content)).toEqual(
    ["no tool called nothing", "not valid JSON", "a [secret]"].map((text) => expect.stringContaining(text)),
  );
});

test("a signal ends the wait for an approval", async () => {
  const stop = new AbortController();
  const approve = () => new Promise(() => stop.abort(new Error("stopped")));
  await expect(setUp([call("pay")]).run({ prompt: "Go", approve, signal: stop.signal })).rejects.toThrow("stopped");
});

test("in any order of calls and messages, nothing is sent after foreign text without a yes", async () => {
  const turn = fc.array(fc.constantFrom(call("read"), call("peek"), send("a"), call("decode", { text: "" })), {
    minLength: 1,
    maxLength: 3,
  });
  const property = fc.asyncProperty(fc.array(fc.array(turn, { maxLength: 3 }), { maxLength: 3 }), async (scripts) => {
    const { run, ran, model } = setUp([]);
    let messages = [];
    for (model.script of scripts) ({ messages } = stored(await run({ prompt: "Go", messages })));
    const read = ran.findIndex((name) => name === "read" || name === "peek");
    return read < 0 || !ran.slice(read).includes("send a");
  });
  await fc.assert(property, { seed: 5, numRuns: 50 });
});
