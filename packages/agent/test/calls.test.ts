// `agent.call`, events and secrets: what a program that embeds the agent relies on.
import { openaiCompatible } from "@didactyl/agent";
import { call, chatCompletionsHandler } from "@didactyl/core/testing";
import { describe, expect, test } from "vitest";
import "../../core/src/models/client.ts";
import { learn, told } from "./skilled.ts";
import { codeIn, never, spy, world } from "./world.ts";

describe("agent.call", () => {
  test.each(["new", "status", "stop", "approve", "2fa"])("runs the tool called %s, and no command", async (name) => {
    const w = world();
    await w.start({ tools: [spy(name)] });
    await w.ask("Hello");
    expect(await w.settle(w.agent.call(name))).toEqual({ success: true, result: "ok" });
    expect(w.agent.history()).toHaveLength(1);
  });

  test("is no way to a command where no tool has that name", async () => {
    const w = world();
    await w.start();
    await w.ask("Hello");
    expect(await w.settle(w.agent.call("new"))).toEqual({
      success: false,
      error: expect.stringContaining("no tool called new"),
    });
    expect(w.agent.history()).toHaveLength(1);
  });

  test("takes an input longer than a message may be, up to the limit of any call", async () => {
    const size = spy("size", { run: ({ text }) => text.length });
    const w = world();
    await w.start({ tools: [size] });
    expect(await w.settle(w.agent.call("size", { text: "x".repeat(70_000) }))).toEqual({
      success: true,
      result: 70_000,
    });
    expect((await w.settle(w.agent.call("size", { text: "x".repeat(1_000_001) }))).error).toContain(
      "over 1000000 characters",
    );
  });

  test.each(["by DM", "by ask", "by command"])("is ended by /stop %s, with those that wait behind it", async (how) => {
    const [hang, roll] = [spy("hang", { run: never }), spy("roll")];
    const w = world();
    const agent = await w.start({ tools: [hang, roll] });
    const calls = Promise.all([agent.call("hang"), agent.call("roll")]);
    await w.clock.advance(1000);
    await (how === "by DM" ? w.say("/stop") : w.settle(how === "by ask" ? agent.ask("/stop") : agent.command("/stop")));
    expect(await calls).toEqual(Array(2).fill({ success: false, error: "Stopped before I had finished." }));
    expect([roll.calls, await w.settle(agent.call("roll"))]).toMatchObject([[{}], { success: true }]);
  });
});

test.each([
  ["approve", [{}]],
  ["deny", []],
])("/%s of an unattended run is answered although the budget is spent", async (verdict, calls) => {
  const wipe = spy("wipe", { effect: "control" });
  const w = world([call("wipe"), "Dealt with."]);
  await w.start({ tools: [wipe], overrides: { budget: { daily_tokens: 10 } } });
  await learn(w, "hook", { trigger: "webhook", tools: "wipe" });
  await w.settle(w.agent.fire("hook", "Wipe it"));
  await w.clock.advance(1000);
  expect(await w.say(`/${verdict} ${codeIn(told(w)[0])}`)).toContain("Dealt with.");
  expect(wipe.calls).toEqual(calls);
});

test("the key given to a model is struck out of results, and does not show when the model is printed", async () => {
  const apiKey = "sk-given-to-the-model";
  const handle = chatCompletionsHandler(({ results }) => results[0] ?? call("leak"));
  const model = openaiCompatible({
    baseUrl: "http://127.0.0.1",
    model: "m",
    apiKey,
    fetch: (url, init) => handle(new Request(url, init)),
  });
  const w = world();
  await w.start({ model, tools: [spy("leak", { run: () => apiKey })] });
  expect((await w.ask("Leak")).text).toBe('{"success":true,"result":"[secret]"}');
  expect(JSON.stringify(model)).not.toContain(apiKey);
});

describe("events", () => {
  test.each(["/status", "/new", "Hello", " "])("report %j under one conversation", async (text) => {
    const w = world();
    const agent = await w.start();
    const seen = [];
    for (const name of ["message", "outcome"]) agent.on(name, ({ conversation }) => seen.push(conversation));
    await w.ask(text);
    expect(seen).toEqual(["admin", "admin"]);
  });

  test("turn an async listener's failure into a warning", async () => {
    const w = world();
    const agent = await w.start();
    for (const name of ["message", "warning"]) agent.on(name, () => Promise.reject(new Error("my bug")));
    await w.say("Hello");
    expect(w.warnings).toEqual([{ code: "listener", message: "my bug" }]);
  });

  test("give a firing its entry in the trigger log", async () => {
    const w = world();
    const agent = await w.start();
    const firings = [];
    agent.on("firing", (firing) => firings.push(firing));
    await learn(w, "hook", { trigger: "webhook" });
    const { run } = await w.settle(agent.fire("hook", "ping"));
    expect(firings).toMatchObject([
      { id: run, run, at: agent.firings()[0].at, skill: "hook", trigger: "webhook", status: "waiting" },
    ]);
  });
});

test("history says whether each call succeeded, whatever its result's text", async () => {
  const w = world([[call("roll"), call("missing")]]);
  await w.start({ tools: [spy("roll")] });
  await w.ask("Go");
  expect(w.agent.history()[0].calls.map(({ success }) => success)).toEqual([true, false]);
});
