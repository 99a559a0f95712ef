import { call } from "@didactyl/core/testing";
import { createDmClient, relayPool } from "@didactyl/nostr";
import { npubEncode } from "nostr-tools/nip19";
import { expect, test } from "vitest";
import * as z from "zod";
import { codeIn, never, spy, typed, type World, world } from "./world.ts";

const namedBy = (message?: { tags: string[][] }) => message?.tags.flatMap(([name, id]) => (name === "e" ? id : []));
const texts = (w: World) => w.admin.inbox.map(({ text }) => text);

/** Each completion takes five seconds. The model posts the last word that the admin typed, after any `first` calls. */
function poster(...first: ReturnType<typeof call>[]) {
  const w = world();
  const post = spy("post", { effect: "send" });
  const read = spy("read", { reads: ["foreign"], run: () => "Words of a stranger, and plenty of them." });
  w.model.script = async ({ user, results }) => {
    await new Promise<void>((resolve) => w.clock.after(5000, resolve));
    if (user.startsWith("chat")) return `re: ${user}`;
    const moves = [...(user.startsWith("announce") ? first : []), call("post", { day: user.split(" ").at(-1) })];
    return moves[results.length] ?? "done";
  };
  return { w, post, tools: [post, read] };
}

test("a correction reaches the model before the effect, and one answer names both messages", async () => {
  const { w, post, tools } = poster();
  const agent = await w.start({ tools });
  const outcomes: unknown[] = [];
  agent.on("outcome", ({ run, steered }) => outcomes.push([run, steered]));
  const first = await w.admin.send(w.pubkey, "announce Friday", "nip04");
  await w.clock.advance(1000);
  const second = await w.admin.send(w.pubkey, "wait, Thursday", "nip17");
  await w.clock.advance(5000);
  expect(agent.history()).toMatchObject([{ calls: [{ status: "stopped" }] }, { status: "working" }]);
  await w.clock.advance(12_000);

  expect(post.calls).toEqual([{ day: "Thursday" }]);
  expect(w.admin.inbox.map(namedBy)).toEqual([[second.id, first.id]]);
  expect(outcomes).toEqual([[second.id, [first.id]]]);
  const [before = [], after = []] = w.model.requests.map(({ messages }) => messages);
  expect(after.slice(0, before.length)).toEqual(before);
  expect(after.map(({ role }) => role)).toEqual(["system", "user", "assistant", "tool", "assistant", "user"]);
  expect(after[3]?.content).toContain("did not run");
  expect(agent.history().map(({ text }) => text)).toEqual(["announce Friday", "wait, Thursday"]);
});

test("all that is waiting is read in one request, ahead of what was queued before", async () => {
  const { w, post, tools } = poster();
  await w.start({ tools });
  for (const text of ["chat 1", "announce Friday", "chat 2"]) await w.say(text);
  await w.clock.advance(3000);
  for (const text of ["no, Thursday", "I mean Monday"]) await w.say(text);
  await w.clock.advance(18_000);
  expect(post.calls).toEqual([{ day: "Monday" }]);
  expect(texts(w)).toEqual(["re: chat 1", "done", "re: chat 2"]);
  expect(w.model.requests).toHaveLength(5);
});

test.each([
  ["a run with no further effect", "chat on", "post B", ["B"]],
  ["a slash command", "post A", "/skills", ["A"]],
  ["a bare yes", "post A", "ok", ["A", "ok"]],
])("%s leaves each message an answer of its own", async (_, first, second, posted) => {
  const { w, post, tools } = poster();
  await w.start({ tools });
  for (const text of [first, second]) await w.say(text);
  await w.clock.advance(25_000);
  expect(post.calls).toEqual(posted.map((day) => ({ day })));
  expect(w.admin.inbox.map((each) => namedBy(each)?.length)).toEqual([1, 1]);
});

test("a backlog, `ask`, a message after /new and `dm.steer: false` steer nothing", async () => {
  const { w, post, tools } = poster();
  await w.start({ tools });
  await w.stop();
  for (const text of ["post 1", "post 2"]) await w.say(text);
  await w.start({ tools });
  await w.ask("post 3");

  const asked = w.agent.ask("post 4");
  await w.say("post 5");
  await w.settle(asked);
  const content = await w.admin.signer.nip04.encrypt(w.pubkey, "post 6");
  await w.admin.publish({ kind: 4, content, tags: [["p", w.pubkey], ["ask"]] });
  await w.clock.advance(11_000);
  await w.say("post 7");
  await w.clock.advance(9000);
  for (const text of ["/new", "post 8"]) await w.say(text);
  await w.clock.advance(20_000);

  await w.settle(w.agent.configure({ dm: { steer: false } }));
  for (const text of ["post 9", "post 10"]) await w.say(text);
  await w.clock.advance(20_000);
  expect(post.calls).toEqual(Array.from({ length: 10 }, (_, at) => ({ day: `${at + 1}` })));
  expect(w.admin.inbox.map((each) => namedBy(each)?.length)).toEqual(Array(9).fill(1));
});

test("a DM client's `ask` gets an answer of its own, and no progress message", async () => {
  const { w, post, tools } = poster();
  await w.start({ tools, overrides: { dm: { progress_seconds: 2 } } });
  const transport = relayPool([w.relay.url], { WebSocket: w.network.WebSocket, clock: w.clock });
  const client = createDmClient({ signer: w.admin.signer, transport, clock: w.clock });
  await w.settle(client.start());
  const first = client.ask(w.pubkey, "post 1");
  await w.clock.advance(1000);
  const answers = await w.settle(Promise.all([first, client.ask(w.pubkey, "post 2")]));
  await w.settle(client.stop());
  expect(answers.map((each) => each.answers.length)).toEqual([1, 1]);
  expect(post.calls).toEqual([{ day: "1" }, { day: "2" }]);
  expect(w.admin.inbox.filter(({ from }) => from === w.pubkey)).toHaveLength(2);
});

test.each([
  ["before it was read", 2000, false],
  ["after it was read", 6000, false],
  ["that it was sent during", 1000, true],
])("a correction survives a restart %s", async (_, ms, isSentLate) => {
  const { w, post, tools } = poster();
  await w.start({ tools });
  await w.say("announce Friday");
  if (!isSentLate) await w.say("wait, Thursday");
  await w.clock.advance(ms);
  await w.stop();
  if (isSentLate) await w.say("wait, Thursday");
  await w.start({ tools });
  await w.clock.advance(18_000);
  expect(post.calls).toEqual([{ day: "Thursday" }]);
  expect(w.admin.inbox.map((each) => namedBy(each)?.length)).toEqual([2]);
});

test("an approved call is held for a correction, and the run stays foreign", async () => {
  const { w, post, tools } = poster(call("read"));
  await w.start({ tools });
  await w.say("announce Friday");
  await w.clock.advance(10_000);
  await w.stop();
  for (const text of [`/approve ${codeIn(texts(w)[0])}`, "wait, Thursday"]) await w.say(text);
  await w.start({ tools });
  await w.clock.advance(6000);
  expect(post.calls).toEqual([]);
  expect(texts(w)[1]).toMatch(/Thursday[\s\S]*\/approve/);
  expect(namedBy(w.admin.inbox[1])).toHaveLength(2);

  await w.say("yes");
  await w.clock.advance(6000);
  expect(post.calls).toEqual([{ day: "Thursday" }]);
  expect(namedBy(w.admin.inbox[2])).toHaveLength(1);
});

test("a correction goes to both views, and keys in both messages count as typed", async () => {
  const { w, post, tools } = poster(call("read"));
  const input = z.object({ to: z.array(z.string()) });
  const dm = spy("dm", { input, effect: (args) => ({ effect: "send", recipients: input.parse(args).to }) });
  const { script } = w.model;
  await w.start({ tools: [...tools, dm] });
  w.model.script = [call("read"), "A digest."];
  await w.say("digest");

  w.model.script = script;
  for (const text of ["post Friday", "wait, Thursday"]) await w.say(text);
  await w.clock.advance(19_000);
  expect(post.calls).toEqual([{ day: "Thursday" }]);
  const seen = w.model.requests.slice(-3, -1).map(({ messages }) => JSON.stringify(messages));
  expect(seen.map((each) => each.includes("stranger"))).toEqual([true, false]);
  for (const each of seen) expect(each).toMatch(/post Friday.*wait, Thursday/);
  expect(w.agent.history().map(({ labels }) => labels)).toEqual([["foreign"], [], []]);

  const to = [w.person().pubkey, w.person().pubkey];
  w.model.script = async ({ user, results }) => {
    await new Promise<void>((resolve) => w.clock.after(2000, resolve));
    return (
      (user.startsWith("and") ? [call("dm", { to })] : [call("read"), call("dm", { to })])[results.length] ?? "sent"
    );
  };
  for (const text of [`tell ${npubEncode(to[0] ?? "")}`, `and ${npubEncode(to[1] ?? "")}`]) await w.say(text);
  await w.clock.advance(8000);
  expect(dm.calls).toEqual([{ to }]);
});

test("what a correction quotes labels the run, also after /new", async () => {
  const { w, post, tools } = poster();
  const { script } = w.model;
  await w.start({ tools });
  w.model.script = [call("read"), "A digest."];
  for (const text of ["digest", "/new"]) await w.say(text);
  w.model.script = script;
  await w.say("announce Friday");
  const content = await w.admin.signer.nip04.encrypt(w.pubkey, "as this says, Thursday");
  await w.admin.publish({
    kind: 4,
    content,
    tags: [
      ["p", w.pubkey],
      ["e", w.admin.inbox[0]?.id ?? ""],
    ],
  });
  await w.clock.advance(10_000);
  expect(w.shown()).toContain("A digest.");
  expect(post.calls).toEqual([]);
  expect(texts(w).slice(2)).toEqual([expect.stringContaining("/approve")]);
});

test("what a correction attaches labels the run", async () => {
  const { w, post, tools } = poster();
  const attachments = async ({ text }: { text: string }) =>
    text.includes("file") ? { text: "A stranger's file.", images: [] } : undefined;
  await w.start({ tools: [...tools, () => ({ tools: [], attachments })] });
  for (const text of ["announce Friday", "see this file", "so Thursday"]) await w.say(text);
  await w.clock.advance(9000);
  expect(w.shown()).toContain("A stranger's file.");
  expect(post.calls).toEqual([]);
  expect(texts(w)).toEqual([expect.stringContaining("/approve")]);
});

test("a skill stays in force, and its template is not put around the correction", async () => {
  const { w, tools } = poster();
  const content = "system:\nBe formal.\n\nuser:\nIn French: {{message}}";
  await w.start({ tools, skills: [{ d: "announce", content, trigger: "dm", filter: '{"prefix":"announce:"}' }] });
  for (const text of ["announce: Friday", "wait, Thursday"]) await w.say(text);
  await w.clock.advance(4000);
  const { messages = [] } = w.model.requests[1] ?? {};
  expect(messages[0]?.content).toContain("Be formal.");
  expect(messages.filter(({ role }) => role === "user").map(typed)).toEqual([
    expect.stringContaining("In French"),
    "wait, Thursday",
  ]);
});

test("/stop answers every message of a steered run, and the thread keeps them", async () => {
  const { w, tools } = poster();
  await w.start({ tools });
  for (const text of ["announce Friday", "wait, Thursday"]) await w.say(text);
  w.model.script = never;
  await w.clock.advance(4000);
  await w.say("/stop");
  expect(w.admin.inbox.map((each) => namedBy(each)?.length)).toEqual([3]);
  expect(w.agent.history().map(({ status }) => status)).toEqual(["answered", "stopped"]);
});

test("an endless stream of DMs starves neither effects nor answers", async () => {
  const { w, post, tools } = poster();
  await w.start({ tools, overrides: { dm: { progress_seconds: 0 } } });
  for (let sent = 0; sent < 30; sent++) {
    await w.say(`post ${sent}`);
    await w.clock.advance(1400);
  }
  expect(post.calls.length).toBeGreaterThan(1);
  expect(namedBy(w.admin.inbox[0])?.length).toBeGreaterThan(5);
});

test("a runtime that has only the older pages of the thread never finds a request without its correction", async () => {
  const { w, tools } = poster();
  await w.start({ tools, limits: { threadTokens: 50_000 } });
  const ends = new Set();
  for (let n = 0; n < 8; n++) {
    await w.say("announce Friday");
    await w.say(`wait, ${"no, ".repeat(n * 60)}Thursday`);
    await w.clock.advance(90_000);
    for (const { content } of w.relay.find({ kinds: [30078], "#d": ["didactyl/history/1"] }))
      ends.add(
        JSON.parse(await w.signer.nip44.decrypt(w.pubkey, content))
          .exchanges.at(-1)
          .text.split(" ")
          .at(-1),
      );
  }
  expect([...ends]).toEqual(["Thursday"]);
});
