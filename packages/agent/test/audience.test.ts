import "../src/audience/audience.ts";
import { type AgentOptions, type Audience, type Channel, createAgent, relayPool } from "@didactyl/agent";
import { call } from "@didactyl/core/testing";
import { memoryStorage } from "@didactyl/util";
import fc from "fast-check";
import { expect, test } from "vitest";
import { learn, MENTIONS, MINUTE_MS, restart, told } from "./skilled.ts";
import { codeIn, HOUR_MS, never, spy, typed, type World, world } from "./world.ts";

const BUSY = expect.stringContaining("Try again later");
const open = (audience: Partial<Audience> = {}, more: Partial<AgentOptions> = {}) => ({
  ...more,
  audience: { admit: () => true, ...audience },
});
const texts = (person: World["admin"]) => person.inbox.map(({ text }) => text);
const warnings = (w: World) => w.warnings.map(({ message }) => message);
const keysUnder = async (w: World, prefix: string) => (await w.storage.list(prefix)).map(([key]) => key);

/** A channel on which any key can write, with no signature to pay for. */
function box(w: World) {
  let receive: Parameters<Channel["start"]>[0];
  let id = 0;
  const answers: [sender: number, text: string][] = [];
  const channel: Channel = {
    name: "box",
    start(given) {
      receive = given;
    },
    reply: ({ from }, { text }) => ({ send: () => answers.push([Number.parseInt(from, 16), text]) }),
  };
  const write = (senders: number[], text = "Hello", more = {}) =>
    w
      .settle(receive(senders.map((n) => ({ id: `${id++}`, sender: n.toString(16).padStart(64, "0"), text, ...more }))))
      .then(() => w.clock.advance(100));
  return { channels: [channel], answers, write };
}
const range = (from: number, count: number) => Array.from({ length: count }, (_, n) => from + n);

test.each(["nip04", "nip17"] as const)("with no admin, each stranger has a thread of their own by %s", async (via) => {
  const orders = spy("orders", { run: (_, { sender, conversation }) => ({ sender, conversation }) });
  const w = world([call("orders"), "Shipped."]);
  const options = open({ tools: ["orders"] }, { admin: undefined, tools: [orders], soul: "You sell tea." });
  await w.start(options);
  const [ann, bob] = [w.person(), w.person()];
  expect(await w.say("I am Ann", ann, via)).toEqual(["Shipped."]);
  expect(w.results()).toMatchObject([{ sender: ann.pubkey, conversation: `audience:${ann.pubkey}` }]);
  await w.say("I am Bob", bob, via);
  expect(w.shown()).not.toContain("Ann");
  await restart(w, options);
  await w.say("Who am I?", ann, via);
  expect(w.shown()).toMatch(/You sell tea.*I am Ann/);
  expect(w.shown()).not.toContain("Bob");
  expect([ann.inbox.length, bob.inbox.length, w.warnings, w.agent.history()]).toEqual([2, 1, [], []]);
});

test("a tool knows the sender and the conversation of every run", async () => {
  const seen: unknown[] = [];
  const who = spy("who", { run: (_, { sender, conversation }) => void seen.push([sender, conversation]) });
  const w = world([call("who"), "Done."]);
  await w.start({ tools: [who] });
  await learn(w, "watch", { triggers: [MENTIONS, { trigger: "webhook" }], tools: "who" });
  const author = w.person();
  await w.say("Hello");
  await author.publish({ kind: 1, tags: [["p", w.pubkey]] });
  await w.clock.advance(1000);
  await w.settle(w.agent.fire("watch", ""));
  await w.clock.advance(1000);
  expect(seen).toEqual([
    [w.admin.pubkey, "admin"],
    [author.pubkey, "skill:watch"],
    [undefined, "skill:watch"],
  ]);
});

test("nothing of the admin's shows: no memory, skill, soul, thread, tool, command or error", async () => {
  const pack = () => ({ tools: [spy("secret_tool"), spy("orders")], prompt: async () => "SECRET memory" });
  const w = world(["Fine."]);
  await w.start(open({ tools: ["orders"] }, { tools: [pack] }));
  await learn(w, "soul", { content: "SECRET soul" });
  const triggers = ["admin", "wot", "peer"].map((from) => ({ trigger: "dm", filter: { from } }));
  await learn(w, "chat", { content: "SECRET skill", triggers, tools: "secret_tool" });
  await w.say("SECRET message");
  expect(w.shown().match(/SECRET/g)).toHaveLength(4);
  w.model.requests.length = 0;
  const stranger = w.person();
  for (const text of ["/status", "/secret_tool {}", "{{chat}}"]) expect(await w.say(text, stranger)).toEqual(["Fine."]);
  w.model.script = [[call("secret_tool"), call("secret_too")], new Error("SECRET account")];
  expect(await w.say("Go", stranger)).toEqual(["I cannot answer just now. Try again later."]);
  expect(w.results().map(({ error }) => error)).toEqual(
    ["secret_tool", "secret_too"].map((name) => `There is no tool called ${name}. The nearest is orders.`),
  );
  expect(JSON.stringify(w.model.requests)).not.toContain("SECRET");
  expect(w.model.requests.at(-1)?.tools.map(({ name }) => name)).toEqual(["orders"]);
  expect(w.shown().match(/npub1\w+/g)).toEqual([w.agent.status().npub]);
});

test.each([
  ["says no", () => false, [], ["Members only."]],
  ["gives something else than true", () => "yes", [], ["Members only."]],
  ["throws", () => JSON.parse("{"), [expect.stringContaining("admit threw")], []],
  ["is slow", never, [expect.stringContaining("admit took over 5 seconds")], []],
])("an admit that %s refuses, and the admin does not wait for it", async (_, admit, warned, answers) => {
  const w = world(["Hello."]);
  await w.start(open({ admit } as never, { overrides: { security: { stranger_reply: "Members only." } } }));
  const stranger = w.person();
  await stranger.send(w.pubkey, "Let me in");
  expect(await w.say("Hi", w.admin, "nip17")).toEqual(["Hello."]);
  await w.clock.advance(6000);
  expect([w.model.requests.length, warnings(w), texts(stranger)]).toEqual([1, warned, answers]);
});

test("a sender over their rate is told once, and what was dropped stays dropped and is reported", async () => {
  const w = world(["Fine."]);
  const options = open({ rates: { sender: { perMinute: 2 } } });
  await w.start(options);
  const [loud, other] = [w.person(), w.person()];
  for (const n of range(0, 6)) await w.say(`${n}`, loud, "nip17");
  expect(await w.say("Hi", other)).toEqual(["Fine."]);
  await restart(w, options, HOUR_MS);
  await w.clock.advance(MINUTE_MS);
  expect(texts(loud)).toEqual(["Fine.", "Fine.", BUSY]);
  expect(warnings(w)).toEqual([expect.stringContaining(`over 2 a minute. This one came from ${loud.pubkey}`)]);
  expect(told(w)).toEqual([expect.stringContaining("one sender is over 2 a minute (4 dropped)")]);
});

test("however many keys write, the runs, the replies, the threads and the notices are bounded", async () => {
  const w = world(["Fine."]);
  const { channels, answers, write } = box(w);
  await w.start(open({ maxThreads: 5 }, { channels }));
  await write(range(1, 300));
  expect([w.model.requests.length, answers.length]).toEqual([30, 40]);
  await w.clock.advance(2 * HOUR_MS);
  for (const n of range(1000, 8)) await write([n]);
  expect(await keysUnder(w, "thread/audience:")).toHaveLength(5);
  await write(range(2000, 100));
  await w.clock.advance(2 * HOUR_MS);
  expect(told(w)).toEqual([expect.stringContaining("all together they are over 30 a minute (270 dropped)")]);
  w.clock.jump(31 * 24 * HOUR_MS);
  await write([1]);
  expect([await keysUnder(w, "thread/audience:"), await keysUnder(w, "audience/")]).toMatchObject([
    { length: 1 },
    { length: 1 },
  ]);
});

test("a thread keeps its newest exchanges with no summary, and a long message is not read", async () => {
  const w = world(["Fine."]);
  const { channels, answers, write } = box(w);
  await w.start(open({}, { channels, limits: { threadTokens: 2000 } }));
  for (const n of range(0, 9)) await write([1], `Message ${n}. ${"word ".repeat(400)}`);
  expect(w.shown()).toMatch(/Message 7.*Message 8/);
  expect((await keysUnder(w, "thread/audience:")).length).toBeLessThan(5);
  await write([1], "x".repeat(4001));
  expect([w.model.requests.length, answers.at(-1)?.[1]]).toEqual([9, expect.stringContaining("4000 characters")]);
});

test("what a stranger said alone is not shown in front of others", async () => {
  const w = world(["Fine."]);
  const { channels, write } = box(w);
  await w.start(open({}, { channels }));
  await write([1], "My address");
  await write([1], "Hello all", { audience: "others" });
  expect(w.model.requests.at(-1)?.messages.slice(1).map(typed)).toEqual(["Hello all"]);
});

test("no order of messages gets past the rates, or into another's thread", async () => {
  const steps = fc.array(fc.tuple(fc.integer({ min: 1, max: 4 }), fc.constantFrom(0, 0, 0, 25_000)), { minLength: 30 });
  for (const sample of fc.sample(steps, { seed: 17, numRuns: 3 })) {
    const runs: { sender: string; at: number }[] = [];
    const w = world(({ user, request }) => {
      runs.push({ sender: user, at: w.clock.now() });
      return `${new Set(request.messages.filter(({ role }) => role === "user").map(typed)).size}`;
    });
    const { channels, answers, write } = box(w);
    await w.start(open({ maxThreads: 3, rates: { sender: { perMinute: 2 }, total: { perMinute: 5 } } }, { channels }));
    for (const [sender, waitMs] of sample) await write([sender], `${sender}`).then(() => w.clock.advance(waitMs));
    for (const { sender, at } of runs) {
      const minute = runs.filter((run) => run.at >= at && run.at < at + 59_000);
      expect(minute.length).toBeLessThanOrEqual(5);
      expect(minute.filter((run) => run.sender === sender).length).toBeLessThanOrEqual(2);
    }
    expect(answers.filter(([, text]) => text === "1")).toHaveLength(runs.length);
    expect(runs.length).toBeGreaterThan(4);
  }
});

test("the audience stops at its share of the budget, even in mid-run, and the admin's triggers go on", async () => {
  const w = world([...range(0, 9).map((n) => call("big", { n })), "Done."]);
  const big = spy("big", { run: () => "word ".repeat(1000) });
  const options = open({ tools: ["big"] }, { tools: [big], overrides: { budget: { daily_tokens: 20_000 } } });
  await w.start(options);
  await w.say("Go", w.person());
  const [{ input, output }] = w.agent.status().usage;
  expect(input + output).toBeGreaterThanOrEqual(10_000);
  expect(input + output).toBeLessThan(17_000);
  await restart(w, options);
  w.model.script = ["Done."];
  expect(await w.say("Go", w.person())).toEqual([BUSY]);
  await learn(w, "hook", { trigger: "webhook", notify: "admin" });
  await w.settle(w.agent.fire("hook", ""));
  await w.clock.advance(1000);
  expect(told(w)).toEqual(["Done."]);
  w.clock.jump(24 * HOUR_MS);
  expect(await w.say("Go", w.person())).toEqual(["Done."]);
});

test("a crowd takes none of the slots of the admin's triggers", async () => {
  const w = world(({ user }) => (user === "Hello" ? never() : "Report."));
  const { channels, write } = box(w);
  await w.start(open({}, { channels }));
  await learn(w, "hook", { trigger: "webhook", notify: "admin" });
  await write(range(1, 10));
  await w.settle(w.agent.fire("hook", "Now"));
  await w.clock.advance(1000);
  expect([w.model.requests.length, told(w)]).toEqual([4, ["Report."]]);
});

test("on a relay that takes six writes a minute, the admin is answered at once while a crowd's answers wait", async () => {
  const w = world(["Fine."]);
  await w.start(open());
  w.relay.faults.writeLimit = { perMinute: 6, banAfter: 10 };
  const crowd = range(0, 14).map(() => w.person());
  for (const person of crowd) await person.send(w.pubkey, "Hello");
  await w.clock.advance(2.5 * MINUTE_MS);
  const answered = () => crowd.filter(({ inbox }) => inbox.length > 0).length;
  expect(answered()).toBeLessThan(14);
  expect(await w.say("Hi")).toEqual(["Fine."]);
  await w.clock.advance(5 * MINUTE_MS);
  expect(answered()).toBe(14);
});

test("the admin gets a few of the audience's questions, and a stranger cannot answer their own", async () => {
  const refund = spy("refund", { effect: "control" });
  const w = world(({ results }) => (results.length > 0 ? JSON.stringify(results) : call("refund")));
  await w.start(open({ tools: ["refund"] }, { tools: [refund] }));
  const crowd = range(0, 6).map(() => w.person());
  for (const person of crowd) await w.say("Refund me", person);
  expect(told(w)).toHaveLength(3);
  expect(texts(crowd[5])).toEqual([expect.stringContaining("cannot be asked for")]);
  await w.clock.advance(HOUR_MS);
  const approve = `/approve ${codeIn(told(w)[0])}`;
  await w.say(approve, crowd[0]);
  expect([refund.calls.length, w.agent.status().approvals.length]).toEqual([0, 3]);
  await w.say(approve);
  expect([refund.calls.length, texts(crowd[0]).at(-1)]).toEqual([1, expect.stringContaining("ok")]);
});

test.each([
  ["is refused at once", undefined, 0],
  ["waits for the program, if that has set a rate", { questions: { perHour: 1 } }, 1],
])("with no admin, a call that needs approval %s", async (_, rates, asked) => {
  const refund = spy("refund", { effect: "control" });
  const w = world([call("refund"), "Sorry."]);
  await w.start(open({ tools: ["refund"], rates }, { admin: undefined, tools: [refund] }));
  const stranger = w.person();
  expect(await w.say("Refund me", stranger)).toHaveLength(1 - asked);
  for (const { code } of w.agent.status().approvals) await w.settle(w.agent.approve(code));
  await w.clock.advance(1000);
  expect([refund.calls.length, stranger.inbox.length]).toEqual([asked, 1]);
});

test.each([
  ["switched off", {}, 1],
  ["granted less", open(), 3],
])("a run that was under way when the audience was %s calls nothing", async (_, options, requests) => {
  const orders = spy("orders");
  const w = world(never);
  await w.start(open({ tools: ["orders"] }, { tools: [orders] }));
  await w.say("Hello", w.person());
  w.model.script = [call("orders"), "Done."];
  await restart(w, { ...options, tools: [orders] });
  expect([w.model.requests.length, orders.calls.length, w.agent.status().runs]).toEqual([requests, 0, 0]);
});

test("approving a question of an audience that was switched off since gets an answer, and calls nothing", async () => {
  const refund = spy("refund", { effect: "control" });
  const w = world([call("refund"), "Done."]);
  await w.start(open({ tools: ["refund"] }, { tools: [refund] }));
  await w.say("Refund me", w.person());
  await restart(w, { tools: [refund] });
  const [{ code }] = w.agent.status().approvals;
  expect(await w.settle(w.agent.approve(code))).toMatchObject({ status: "stopped" });
  expect([refund.calls, w.agent.history().at(-1)?.answer]).toEqual([[], "Stopped before I had finished."]);
});

test("a runtime that stands by takes over when a stranger is left waiting", async () => {
  const w = world(["Fine."]);
  const cutOff = w.network.add();
  const transport = relayPool([w.relay.url], { WebSocket: w.network.WebSocket, clock: w.clock });
  await w.start(open({}, { role: "shared", transport }));
  await w.start(open({}, { role: "shared", storage: memoryStorage() }));
  await w.clock.advance(MINUTE_MS);
  expect(w.agent.status().role).toBe("standby");
  transport.setRelays?.([cutOff.url]);
  await w.clock.advance(MINUTE_MS);
  const stranger = w.person();
  await stranger.send(w.pubkey, "Hello");
  await w.clock.advance(2 * MINUTE_MS);
  expect([w.agent.status().role, texts(stranger)]).toEqual(["active", ["Fine."]]);
});

test("a granted tool that is missing, or is a pack's and reads private data, gets a warning at the start", async () => {
  const w = world();
  await w.start(open({ tools: ["oders", "history_search", "mine"] }, { tools: [spy("mine", { reads: ["private"] })] }));
  expect(warnings(w)).toEqual([
    expect.stringMatching(/oders.*no such/),
    expect.stringMatching(/history_search.*private/),
  ]);
});

test.each([
  [{ audience: {} }, /admit/],
  [{ audience: { admit: () => true, tools: [spy("a")] } }, /a tool's name/],
  [{ audience: { admit: () => true, rates: { sender: { perSecond: 1 } } } }, /perSecond/],
  [{ audience: { admit: () => true, budgetShare: 50 } }, /budgetShare/],
  [{ triggerLimits: { skill: { perHour: -1 } } }, /perHour/],
])("misuse throws at once: %j", (options, message) => {
  const { signer, network, relay } = world();
  expect(() => createAgent({ signer, transport: relayPool([relay.url], network), ...options } as never)).toThrow(
    message,
  );
});
