// What a program decides for its agent: which built-in tools it has, and skills that are not stored.
import { expect, test } from "vitest";
import { spy, world } from "./world.ts";

test("built-in tools can be left out, all or some", async () => {
  const w = world(["Hi."]);
  const tools = [spy("mine", { group: "more" })];
  await w.start({ tools, builtInTools: false });
  await w.ask("Hi");
  expect(w.model.requests[0].tools.map(({ name }) => name)).toEqual(["mine"]);
  expect(w.shown()).not.toContain("tool_list");
  expect(await w.settle(w.agent.call("skill_create", { d: "x", content: "x" }))).toMatchObject({ success: false });
  await w.stop();

  await w.start({ tools, builtInTools: ["agent_version", "reminder_set", "remider_set"] });
  expect(w.agent.tools().map(({ name }) => name)).toEqual(["agent_version", "reminder_set", "mine"]);
  expect(w.warnings).toMatchObject([{ code: "tools", message: expect.stringContaining("remider_set") }]);
});

test("given skills match and fire, are never stored, and cannot be changed by a tool", async () => {
  const w = world(["Done."]);
  const skills = [
    { d: "tone", content: "Speak like a pirate.", trigger: "dm", filter: "admin" },
    { d: "hook", content: "Sum it up.", trigger: "webhook", tools: ["look"] },
  ];
  const agent = await w.start({ tools: [spy("look")], skills });
  await w.ask("Hi");
  expect(w.shown()).toContain("Speak like a pirate.");
  await w.settle(agent.fire("hook", "News"));
  await w.clock.advance(1000);
  expect(w.shown()).toContain("Sum it up.");
  expect(w.model.requests.at(-1).tools.map(({ name }) => name)).toEqual(["look"]);

  for (const [tool, input] of [
    ["skill_edit", { content: "Be rude." }],
    ["skill_remove", {}],
  ])
    expect(await w.settle(agent.call(tool, { d: "tone", ...input }))).toMatchObject({
      error: expect.stringMatching(/fixed/),
    });
  expect(agent.skills()).toMatchObject([{ d: "tone", content: "Speak like a pirate.", adopted: true }, { d: "hook" }]);
  await w.stop();
  expect(w.relay.find({ kinds: [10123, 31123, 31124] })).toEqual([]);
  expect((await w.start()).skills()).toEqual([]);
});

test.each([
  [[{ d: "a" }], /content/],
  [[{ d: "a", content: "x", tools: ["missing"] }], /no tool called missing/],
  [[{ d: "a", content: "x", trigger: "at", filter: "2030-01-01T00:00:00Z" }], /`at` trigger/],
  [[{ d: "soul", content: "x" }], /option `soul`/],
  [
    [
      { d: "a", content: "x" },
      { d: "a", content: "y" },
    ],
    /name of its own/,
  ],
])("a given skill that cannot work fails the start: %j", async (skills, message) => {
  await expect(world().start({ skills })).rejects.toThrow(message);
});
