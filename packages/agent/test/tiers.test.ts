import type { Settings } from "@didactyl/agent";
import { call } from "@didactyl/core/testing";
import { expect, test } from "vitest";
import { HOUR_MS, spy, world } from "./world.ts";

async function withFriend(settings: Settings = { security: { wot: "chat" } }) {
  const w = world(["Hello."]);
  const friend = w.person();
  await w.admin.publish({ kind: 3, tags: [["p", friend.pubkey]] });
  const tools = [spy("look"), spy("recall", { reads: ["private"] }), spy("post", { effect: "send" })];
  const options = {
    overrides: { timezone: "UTC", ...settings },
    tools: [() => ({ tools, prompt: async () => "The safe code is 7391." })],
  };
  await w.start(options);
  return { w, friend, tools, options };
}

test("contacts are ignored unless the settings say chat", async () => {
  const { w, friend } = await withFriend({});
  expect(await w.say("Hi", friend)).toEqual([]);
  expect(w.model.requests).toEqual([]);
});

test("a contact has a thread of their own, no commands, and only tools that read nothing private", async () => {
  const { w, friend, tools } = await withFriend();
  await w.say("My diary is in the shed.");
  expect(w.shown()).toContain("7391");
  w.model.script = [[call("look"), call("recall"), call("post")]];
  expect(await w.say("/post {}", friend, "nip17")).toEqual(["done"]);
  expect(tools.map(({ calls }) => calls.length)).toEqual([1, 0, 0]);
  expect(JSON.stringify(w.model.requests.at(-1))).not.toMatch(/7391|shed/);
  expect(w.model.requests.at(-1)?.tools.map(({ name }) => name)).toEqual(["tool_list", "look"]);
  w.model.script = [];
  await w.say("Anything?");
  expect(w.shown()).not.toContain("/post");
});

test("a contact is not told why the model failed", async () => {
  const { w, friend } = await withFriend();
  w.model.script = [new Error("https://private.example refused")];
  expect(await w.say("Hi", friend)).toEqual(["I cannot answer just now. Try again later."]);
});

test("the follow list is kept current, and the last known one stands when relays lose it", async () => {
  const { w, friend, options } = await withFriend();
  const newer = w.person();
  await w.clock.advance(2000);
  await w.admin.publish({ kind: 3, tags: [["p", newer.pubkey]] });
  await w.clock.advance(1000);
  expect(await w.say("Hi", friend)).toEqual([]);
  await w.stop();
  w.relay.wipe();
  await w.start(options);
  expect(await w.say("Hi", newer)).toEqual(["Hello."]);
});

test("a stranger gets the fixed reply once a day, across restarts, and costs no model call", async () => {
  const { w, options } = await withFriend({ security: { stranger_reply: "I only talk to my admin." } });
  const stranger = w.person();
  expect(await w.say("Hi", stranger, "nip17")).toEqual(["I only talk to my admin."]);
  await w.stop();
  await w.start(options);
  expect(await w.say("Hi again", stranger)).toEqual([]);
  await w.clock.advance(25 * HOUR_MS);
  expect(await w.say("And again", stranger)).toHaveLength(1);
  expect(w.model.requests).toEqual([]);
});

test("a bot that answers every answer falls silent, and the admin is not limited", async () => {
  const { w, friend } = await withFriend();
  let rounds = 0;
  while ((await w.say("Thanks!", friend)).length > 0 && rounds < 50) rounds++;
  expect(rounds).toBe(10);
  for (let n = 0; n < 12; n++) expect(await w.say("More")).toEqual(["Hello."]);
});

test("past the day's tokens the admin is told once and served, and others wait until tomorrow", async () => {
  const { w, friend, options } = await withFriend({ security: { wot: "chat" }, budget: { daily_tokens: 100 } });
  expect(await w.say("One")).toEqual(["Hello.", expect.stringContaining("budget of 100 tokens is used up")]);
  await w.stop();
  await w.start(options);
  expect(await w.say("Hi", friend)).toEqual([]);
  expect(await w.say("Two")).toEqual(["Hello."]);
  expect((await w.say("/usage"))[0]).toMatch(/2026-01-01: [\d,]+ tokens .* 2 requests/);
  await w.clock.advance(12 * HOUR_MS + 60_000);
  expect(friend.inbox.map(({ text }) => text)).toEqual(["Hello."]);
});

test("the provider's count of tokens is used where there is one", async () => {
  const w = world();
  const completion = { message: { role: "assistant", content: "Hi." }, usage: { input: 1234, output: 5 } } as const;
  await w.start({ model: { name: "counted", complete: async () => completion } });
  await w.ask("Hello");
  expect(w.agent.status().usage).toEqual([
    { date: "2026-01-01", requests: 1, input: 1234, cached: 0, output: 5, sats: 0 },
  ]);
});
