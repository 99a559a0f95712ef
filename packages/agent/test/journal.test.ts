import { relayPool } from "@didactyl/agent";
import { call } from "@didactyl/core/testing";
import { expect, test } from "vitest";
import { HOUR_MS, never, spy, typed, world } from "./world.ts";

test("messages from before the first start never run", async () => {
  const w = world();
  await w.admin.send(w.pubkey, "old", "nip17");
  await w.clock.advance(1000);
  await w.start();
  await w.stop();
  await w.start();
  await w.say("new");
  expect(w.model.requests.map(({ messages }) => typed(messages.at(-1)))).toEqual(["new"]);
});

test.each(["nip04", "nip17"] as const)(
  "a %s message from a slow clock is not run, and the log says why",
  async (via) => {
    const w = world();
    await w.admin.send(w.pubkey, "old", via, { sentAt: w.now() - 60 });
    await w.start();
    expect(w.warnings).toEqual([]);
    await w.admin.send(w.pubkey, "slow", via, { sentAt: w.now() - 7200 });
    await w.clock.advance(1000);
    expect(w.warnings).toEqual([{ code: "early_message", message: expect.stringContaining("clocks") }]);
    expect(w.model.requests).toEqual([]);
  },
);

test("after a long stop, the last day's messages run in order and older ones are named in one notice", async () => {
  const w = world(({ user }) => `re ${user}`);
  await w.start();
  await w.stop();
  for (const [text, hours] of [
    ["stale one", 1],
    ["stale two", 30],
    ["a", 1],
    ["b", 1],
  ] as const) {
    await w.admin.send(w.pubkey, text, text === "a" ? "nip04" : "nip17");
    await w.clock.advance(hours * HOUR_MS);
  }
  for (const _ of [1, 2]) {
    await w.start();
    await w.clock.advance(5000);
    await w.stop();
  }
  const texts = w.admin.inbox.map(({ text }) => text);
  expect(texts).toEqual([
    expect.stringMatching(/^2 messages were over 24 hours old.*stale one.*stale two/s),
    "re a",
    "re b",
  ]);
});

test("a message dated in the future is not run, then or later", async () => {
  const w = world();
  await w.start();
  await w.admin.send(w.pubkey, "early", "nip17", { sentAt: w.now() + 3600 });
  await w.clock.advance(1000);
  await w.stop();
  await w.clock.advance(2 * HOUR_MS);
  await w.start();
  expect(w.model.requests).toEqual([]);
  expect(w.warnings.map(({ code }) => code)).toContain("future_message");
});

test("an effect that was cut off is reported as unknown, and not repeated", async () => {
  const pay = spy("pay", { effect: "control", run: never });
  const w = world([call("pay"), "I am not sure."]);
  await w.start({ tools: [pay] });
  await w.say("Pay");
  await w.stop();
  await w.start({ tools: [pay] });
  await w.clock.advance(1000);
  expect(pay.calls).toHaveLength(1);
  expect(w.results()).toMatchObject([{ success: false, error: expect.stringContaining("may or may not") }]);
  expect(w.admin.inbox.map(({ text }) => text)).toEqual(["I am not sure."]);
});

test("a resumable tool goes on with what it had recorded", async () => {
  let drawn = 0;
  const draw = spy("draw", {
    effect: "send",
    resumable: true,
    async run(_, { once }) {
      const ticket = await once("ticket", () => ++drawn);
      return draw.calls.length === 1 ? never() : { ticket };
    },
  });
  const w = world([call("draw")]);
  await w.start({ tools: [draw] });
  await w.say("Draw");
  await w.stop();
  await w.start({ tools: [draw] });
  await w.clock.advance(1000);
  expect(w.results()).toEqual([{ success: true, ticket: 1 }]);
});

test("an answer that no relay takes is kept across a restart", async () => {
  const w = world(() => {
    w.relay.faults.down = true;
    return "Kept.";
  });
  await w.start();
  expect(await w.say("Hello")).toEqual([]);
  await w.stop();
  await w.start();
  expect(w.agent.status().unsent).toBeGreaterThan(0);
  w.relay.faults.down = false;
  await w.clock.advance(60_000);
  expect(w.admin.inbox.map(({ text }) => text)).toEqual(["Kept."]);
  expect(w.model.requests).toHaveLength(1);
});

test("old rows are pruned, and their messages do not run again", async () => {
  const w = world();
  await w.start();
  await w.say("one", w.admin, "nip17");
  await w.stop();
  expect(await w.storage.list("seen/")).not.toEqual([]);
  await w.clock.advance(6 * 24 * HOUR_MS);
  await w.start();
  await w.clock.advance(120_000);
  expect(await w.storage.list("seen/")).toEqual([]);
  await w.stop();
  await w.start();
  await w.clock.advance(5000);
  expect(w.admin.inbox).toHaveLength(1);
});

test.each([
  ["run/abc", "{ not json", "damaged_storage"],
  ["meta/format", "2", "newer_storage"],
])("storage with %s = %s is refused and left as it is", async (key, value, code) => {
  const w = world();
  await w.storage.write({ [key]: value });
  await expect(w.start()).rejects.toMatchObject({ code });
  expect(await w.storage.get(key)).toBe(value);
  expect(w.clock.pending()).toBe(0);
});

test("a silent relay delays the start by under five seconds, and an answer not at all", async () => {
  const w = world();
  await w.admin.publish({ kind: 10050, tags: [["relay", w.relay.url]] });
  const silent = w.network.add(undefined, { silent: true });
  const began = w.clock.now();
  await w.start({ role: "shared", transport: relayPool([w.relay.url, silent.url], { ...w.network, clock: w.clock }) });
  expect(w.clock.now() - began).toBeLessThan(5000);
  await w.admin.send(w.pubkey, "Hello");
  await w.clock.advance(0);
  expect(w.admin.inbox).toHaveLength(1);
});
