import { createAgent, relayPool } from "@didactyl/agent";
import { call } from "@didactyl/core/testing";
import { expect, test } from "vitest";
import { restart, told } from "./skilled.ts";
import { codeIn, never, spy, world } from "./world.ts";

/** A channel that keeps its replies. `say` gives those that came within a second. */
function testChannel(w) {
  const replies = [];
  let receive = null;
  let count = 0;
  const channel = {
    name: "test",
    start: (given) => {
      receive = given;
    },
    stop: () => {
      receive = null;
    },
    reply: (to, { text }) => ({ send: () => replies.push({ to: to.id, text }) }),
  };
  async function say(text, more = {}) {
    const before = replies.length;
    await w.settle(receive([{ id: `message #${++count}`, sender: w.admin.pubkey, text, ...more }]));
    await w.clock.advance(1000);
    return replies.slice(before).map((reply) => reply.text);
  }
  return { channel, replies, say, isOpen: () => receive !== null };
}

test("a message joins its sender's thread, is answered where it came from, and runs once", async () => {
  const w = world(["Noted."]);
  const { channel, say } = testChannel(w);
  await w.start({ channels: [channel] });
  await w.say("By DM");
  expect([await say("Hello", { id: "a" }), await say("Hello", { id: "a" }), told(w)]).toEqual([
    ["Noted."],
    [],
    ["Noted."],
  ]);
  expect(w.shown()).toContain("By DM");
  expect([await say("Hello", { sender: w.person().pubkey }), w.model.requests.length]).toEqual([[], 2]);
});

test("a named conversation has a thread of its own, which /new clears alone", async () => {
  const w = world(["Noted."]);
  const { channel, say } = testChannel(w);
  await w.start({ channels: [channel] });
  await w.say("By DM");
  for (const text of ["First", "/new", "Second"]) await say(text, { conversation: "garden/beds" });
  expect(w.shown()).not.toMatch(/By DM|First/);
  expect(w.agent.history()).toHaveLength(1);
});

test("in front of others, the admin gets nothing private, no command and no say in an approval", async () => {
  const [wipe, diary] = [
    spy("wipe", { effect: () => ({ effect: "control", confirm: "it wipes" }) }),
    spy("diary", { reads: ["private"] }),
  ];
  const w = world([call("wipe")]);
  const { channel, say } = testChannel(w);
  await w.start({
    channels: [channel],
    tools: [() => ({ tools: [wipe, diary], prompt: async () => "The safe code" })],
  });
  const code = codeIn((await w.say("The private plan"))[0]);
  w.model.script = [call("diary"), "Public."];
  expect(await say(`/approve ${code}`, { audience: "others" })).toEqual(["Public."]);
  expect([wipe.calls, diary.calls]).toEqual([[], []]);
  expect(w.shown()).not.toMatch(/safe code|private plan/);
});

test("a run is answered through its channel after a restart, and ends quietly if the channel is gone", async () => {
  const w = world(never);
  const { channel, say, replies, isOpen } = testChannel(w);
  await w.start({ channels: [channel] });
  await say("One", { id: "one" });
  await w.stop();
  expect(isOpen()).toBe(false);
  w.model.script = ({ user }) => (user === "One" ? "Back." : never());
  await w.start({ channels: [channel] });
  await say("Two");
  w.model.script = ["Unheard."];
  await restart(w);
  expect([replies, told(w), w.agent.status().runs]).toEqual([[{ to: "one", text: "Back." }], [], 0]);
});

test("a channel needs a name of its own", () => {
  const w = world();
  const options = { signer: w.signer, transport: relayPool([], w.network) };
  expect(() => createAgent({ ...options, channels: [{ ...testChannel(w).channel, name: "dm" }] })).toThrow(
    "name of its own",
  );
});

test("runs that the first release stored go on from each of their states", async () => {
  const post = spy("post", { effect: "send" });
  const w = world(["Fresh."]);
  const asker = (id) => ({ id: id.repeat(64), from: w.admin.pubkey, via: "nip04", createdAt: w.now() });
  const stored = (id, position, more) => [
    `run/${id.repeat(64)}`,
    JSON.stringify({
      id: id.repeat(64),
      position,
      origin: "admin",
      conversation: "admin",
      text: "Hi",
      labels: [],
      steps: [],
      asker: asker(id),
      ...more,
    }),
  ];
  const steps = [
    { role: "assistant", content: "", calls: [{ id: "1", ...call("post") }] },
    { role: "tool", callId: "1", content: '{"success":true}' },
  ];
  const rows = [
    stored("a", 1, { end: { status: "answered", text: "Finished." } }),
    stored("b", 2, { plan: { system: "Old", user: "Hi" }, steps }),
    stored("c", 3, {}),
    stored("d", 4, { conversation: "commands", text: "/help" }),
  ];
  await w.storage.write(Object.fromEntries(rows));
  await w.start({ tools: [post] });
  await w.clock.advance(1000);
  const answers = Object.fromEntries(w.admin.inbox.map(({ replyTo, text }) => [replyTo[0], text]));
  expect(answers).toEqual({ a: "Finished.", b: "done", c: "Fresh.", d: expect.stringContaining("/stop") });
  expect([post.calls, w.agent.history()[0].calls[0].success]).toEqual([[], true]);
});

const wipeTool = () => spy("wipe", { effect: () => ({ effect: "control", confirm: "it wipes" }) });

test("a channel that passes on outside fields lends them no authority", async () => {
  const [w, wipe] = [world(["Noted."]), wipeTool()];
  const { channel, say } = testChannel(w);
  const peer = w.person().pubkey;
  await w.start({ channels: [channel], tools: [wipe], overrides: { security: { peers: [peer] } } });
  const toolCall = { name: "wipe", arguments: "{}" };
  expect(await say("Hi", { sender: peer, toolCall, changes: { planted: "1" } })).toEqual(["Noted."]);
  expect(await say("/wipe {}", { sender: w.person().pubkey, isOwners: true })).toEqual([]);
  expect([wipe.calls, await w.storage.get("planted")]).toEqual([[], undefined]);
});

test("a bare yes answers only the question of its own conversation, and a code answers any", async () => {
  const [w, wipe] = [world([call("wipe")]), wipeTool()];
  const { channel, say } = testChannel(w);
  await w.start({ channels: [channel], tools: [wipe] });
  const [question] = await w.say("Wipe it");
  w.model.script = ["Shall I list the beds?"];
  await say("What is in the garden?", { conversation: "garden" });
  await say("yes", { conversation: "garden" });
  expect(wipe.calls).toEqual([]);
  await say(`/approve ${codeIn(question)}`, { conversation: "garden" });
  expect(wipe.calls).toHaveLength(1);
});

test("a channel that cannot reply holds up neither DMs nor /stop", async () => {
  const w = world(["Noted."]);
  const { channel, say } = testChannel(w);
  await w.start({ channels: [{ ...channel, reply: () => Promise.reject(new Error("It is down.")) }] });
  await say("Hello");
  await say("/status");
  expect([await w.say("By DM"), await w.say("/stop")]).toEqual([["Noted."], ["Stopped."]]);
});

test("an id runs once in its channel, local or not, and means nothing in another", async () => {
  const w = world(["Noted."]);
  const [first, second] = [testChannel(w), testChannel(w)];
  await w.start({ channels: [first.channel, { ...second.channel, name: "second", local: true }] });
  const id = "1".repeat(64);
  const answers = [await first.say("One", { id }), await second.say("Two", { id }), await second.say("Two", { id })];
  expect(answers).toEqual([["Noted."], ["Noted."], []]);
});
