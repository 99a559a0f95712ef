import { call } from "@didactyl/core/testing";
import { memoryStorage } from "@didactyl/nostr";
import { npubEncode } from "nostr-tools/nip19";
import { expect, test } from "vitest";
import { learn, move, restart, told, use } from "./skilled.ts";
import { after, codeIn, HOUR_MS, never, spy, type World, world } from "./world.ts";

type Move = ReturnType<typeof call> | string | (() => Promise<string>);

/** A model whose moves depend on the first word of the user message. */
function plays(moves: Record<string, Move[]>) {
  return world(({ user, results }) => {
    const move = moves[user.split(" ")[0] ?? ""]?.[results.length] ?? "ok";
    return typeof move === "function" ? move() : move;
  });
}
const start = (task: string) => call("job_start", { task });
const reports = (w: World) => told(w).filter((text) => /^Job \d+ (is done|failed|did not)/.test(text));
const requestsFor = (w: World, word: string) =>
  w.model.requests.filter(({ messages }) => messages[1]?.content.includes(`\n\n${word}`));
const reader = () => spy("read", { reads: ["foreign"] });
const sender = () =>
  spy("send", { effect: (input) => ({ effect: "send", recipients: input.to ? [input.to] : undefined }) });

test("a job has a fresh context, leaves the chat free, and reports once into the thread", async () => {
  let finish = (_: string) => {};
  const w = plays({
    go: [start("Count the herons."), "Started."],
    Count: [() => new Promise((done) => (finish = done))],
  });
  await w.start();
  await w.say("My PIN is 4711");
  expect(await w.say("go")).toEqual(["Started."]);
  expect(JSON.stringify(requestsFor(w, "Count"))).not.toContain("4711");
  expect(await w.say("hello")).toEqual(["ok"]);
  expect((await w.say("/jobs"))[0]).toContain("Job 1: “Count the herons.”\nIt is running");
  finish("Seven.");
  await w.clock.advance(1000);
  await restart(w);
  expect(reports(w)).toEqual(["Job 1 is done: “Count the herons.”\n\nSeven."]);
  expect(w.agent.history().at(-1)).toMatchObject({ kind: "notice", labels: [] });
  await w.say("tell me more");
  expect(w.shown()).toContain("Seven.");
  expect((await w.say("/jobs"))[0]).toContain("No job");
});

test("it has its starter's labels, asks the admin, and answers the verdict before it ends", async () => {
  const send = sender();
  const w = plays({ go: [call("read"), start("Post it")], Post: [call("send"), never] });
  await w.start({ tools: [reader(), send] });
  const question = (await w.say("go")).find(codeIn);
  expect(question).toContain("Asked for by job 1: “Post it”");
  await w.say("something else");
  expect(await w.ask("/jobs")).toMatchObject({
    text: expect.stringContaining("waits for your answer"),
    labels: ["foreign"],
  });
  expect(send.calls).toEqual([]);
  expect(await w.say(`/approve ${codeIn(question)}`)).toEqual(["Job 1 goes on, and will report when it ends."]);
  expect(send.calls).toHaveLength(1);
});

test("its task is no command or verdict, and what it reads labels its report", async () => {
  const send = sender();
  const w = plays({ ask: [call("read"), call("send")], "/approve": [call("read")] });
  await w.start({ tools: [reader(), send] });
  const code = (await w.ask("ask")).approval?.code;
  for (const task of [`/approve ${code}`, "yes", "/new"]) await w.settle(w.agent.call("job_start", { task }));
  await w.clock.advance(1000);
  expect([send.calls, reports(w).length, w.agent.status().approvals.length]).toEqual([[], 3, 1]);
  expect(w.agent.history().find(({ answer }) => answer.startsWith("Job 1"))?.labels).toEqual(["foreign"]);
});

test.each([
  ["a typed key", (key: string) => key, "send", true],
  ["a key that only the model wrote", () => "", "send", false],
  ["a given address", () => "https://a.example/x", "get", true],
  ["an address that only the model wrote", () => "https://a.example/", "get", false],
])("after foreign text, %s stays what it was", async (_, typed, name, runs) => {
  const to = "ab".repeat(32);
  const tools = { send: sender(), get: spy("get", { effect: ({ url }) => ({ effect: "fetch", reaches: [url] }) }) };
  const w = plays({
    go: [call("read"), start(`Tell ${npubEncode(to)} (see https://a.example/x).`)],
    Tell: [call(name, { to, url: "https://a.example/x" })],
  });
  await w.start({ tools: [reader(), ...Object.values(tools)] });
  await w.say(`go ${typed(to)}`);
  expect([tools[name].calls.length, w.agent.status().approvals.length]).toEqual(runs ? [1, 0] : [0, 1]);
});

test("an allowance stays with the starter", async () => {
  const send = sender();
  const w = plays({ go: [call("read"), call("send"), start("Post it")], Post: [call("send")] });
  await w.start({ tools: [reader(), send] });
  await w.say(`/allow ${codeIn((await w.say("go"))[0])}`);
  expect([send.calls.length, w.agent.status().approvals.length]).toEqual([1, 1]);
});

test("it starts no job, no chain and, unasked, no skill", async () => {
  const again = { d: "again", content: "Go.", trigger: "cron", filter: "* * * * *", tools: "job_start" };
  const w = plays({ Nest: [start("Deeper")], Learn: [call("skill_create", again)] });
  await w.start();
  await learn(w, "always", { trigger: "dm" });
  await learn(w, "after", { trigger: "chain", filter: "always" });
  await use(w, "job_start", { task: "Nest" });
  await w.clock.advance(1000);
  expect(w.shown()).toContain("Text of always.");
  expect(w.results()).toMatchObject([{ error: expect.stringContaining("cannot start another") }]);
  await use(w, "job_start", { task: "Learn" });
  await w.clock.advance(1000);
  expect(told(w).at(-1)).toContain("because this is a background job");
  expect(w.agent.firings()).toEqual([]);
});

test("a skill's job has that skill's grant, and may have nothing to say", async () => {
  const [granted, other] = [spy("granted"), spy("other")];
  const w = plays({ hook: [start("Work")], Work: [call("granted"), call("other"), "NOTHING"] });
  await w.start({ tools: [granted, other] });
  await learn(w, "hook", { trigger: "webhook", tools: "job_start,granted" });
  await w.settle(w.agent.fire("hook", "hook"));
  await w.clock.advance(1000);
  expect([granted.calls.length, other.calls.length, told(w)]).toEqual([1, 0, []]);
});

test("three run at once, ten may be unfinished, and /stop ends one, the chat or all", async () => {
  const w = plays({ Wait: [never] });
  await w.start();
  for (let n = 1; n <= 10; n++) await use(w, "job_start", { task: `Wait for ${n === 4 ? "herons" : n}` });
  expect(await use(w, "job_start", { task: "More" })).toContain("10 jobs have not ended");
  expect(w.model.requests).toHaveLength(3);
  await w.say("Wait here");
  expect(await w.say("/stop #2.")).toEqual(["I stopped job 2: “Wait for 2”"]);
  expect(await w.say("/stop job 2")).toEqual([expect.stringContaining("no job 2")]);
  expect(await w.say("/stop the Herons job")).toEqual(["I stopped job 4: “Wait for herons”"]);
  expect(await w.say("/stop chat")).toEqual([expect.stringMatching(/^Stopped\.\nI did not stop any job/)]);
  expect((await w.say("/stop"))[0]?.match(/I stopped job/g)).toHaveLength(8);
  expect([w.agent.status().runs, reports(w)]).toEqual([0, []]);
  await w.say("is it done?");
  expect(w.shown()).toContain("Job 10 was stopped");
});

test("it waits for the next day's budget, also in mid-run", async () => {
  const step = spy("step");
  const w = plays({ Work: [call("step"), "Finished."] });
  await w.start({ tools: [step], overrides: { timezone: "UTC", budget: { daily_tokens: 10 } } });
  await use(w, "job_start", { task: "Work" });
  await w.clock.advance(1000);
  expect((await w.ask("/jobs")).text).toContain("tomorrow's budget");
  expect(await use(w, "job_start", { task: "Work" })).toContain("budget is used up");
  expect([w.model.requests.length, told(w)]).toEqual([1, [expect.stringContaining("all jobs wait")]]);
  await restart(w, { tools: [step], overrides: { timezone: "UTC", budget: { daily_tokens: 10 } } }, 24 * HOUR_MS);
  expect([step.calls.length, reports(w)]).toEqual([1, [expect.stringContaining("Finished.")]]);
});

test("a crash at any write starts the job once, repeats no effect, and leaves one report", async () => {
  for (let crashAt = 1, hasCrashed = true; hasCrashed; crashAt++) {
    const send = sender();
    const w = plays({ go: [start("Post it"), "Started."], Post: [call("send"), "Posted."] });
    let writes = Number.NEGATIVE_INFINITY;
    const write: typeof w.storage.write = (changes, options) => {
      if (Object.keys(changes).some((key) => key.startsWith("run/"))) writes++;
      return writes >= crashAt ? never() : w.storage.write(changes, options);
    };
    await w.start({ tools: [send], storage: { ...w.storage, write } });
    writes = 0;
    await w.say("go");
    hasCrashed = writes >= crashAt;
    // A process that has died sends nothing more.
    w.relay.faults.down = true;
    await w.stop();
    w.relay.faults.down = false;
    await restart(w, { tools: [send] });
    expect(reports(w), `write ${crashAt}`).toEqual(["Job 1 is done: “Post it”\n\nPosted."]);
    expect(send.calls.length).toBeLessThanOrEqual(1);
  }
});

test("another runtime tells of a job that it lacks, once, and can drop it for good", async () => {
  const w = plays({ Wait: [never] });
  await w.start();
  for (const task of ["Wait for one", "Wait for two"]) await use(w, "job_start", { task });
  await w.clock.advance(1000);
  const first = w.storage;
  await move(w);
  await restart(w);
  expect(told(w)).toEqual([expect.stringMatching(/took over.*Job 1: “Wait for one”.*Job 2/s)]);
  expect((await w.ask("/jobs")).text).toContain("is with another runtime");
  expect((await w.ask("/stop 1")).text).toContain("I stopped job 1");
  w.model.script = () => "Done.";
  w.storage = first;
  await restart(w);
  expect(reports(w)).toEqual(["Job 2 is done: “Wait for two”\n\nDone."]);
  await restart(w, { storage: memoryStorage() });
  expect(told(w)).toHaveLength(2);
});

test("a take-over pauses a job, which goes on without repeating its effect once its runtime is active again", async () => {
  const send = sender();
  const w = plays({ Post: [call("send"), never] });
  const first = await w.start({ role: "shared", tools: [send] });
  await use(w, "job_start", { task: "Post it" });
  const second = await w.start({ role: "shared", tools: [send], storage: memoryStorage() });
  expect(await use(w, "job_start", { task: "More" })).toContain("not the active one");
  await w.settle(second.takeOver());
  await w.clock.advance(10_000);
  expect(told(w).filter((text) => text.includes("Job 1"))).toEqual([expect.stringContaining("took over")]);
  w.model.script = () => "Posted.";
  await w.settle(first.takeOver());
  await w.clock.advance(10_000);
  expect([send.calls.length, reports(w)]).toEqual([1, ["Job 1 is done: “Post it”\n\nPosted."]]);
  expect((await w.settle(second.ask("/jobs"))).text).toContain("No job");
});

test.each([
  ["/stop 2 thanks", "2"],
  ["/Stop#2", "2"],
  ["/stop2", "2"],
  ["/stop: job no. two, pls", "2"],
  ["/stop Job 2: “Wait for herons”", "2"],
  ["/stop the heron one", "2"],
  ["/stop 白鹭", "3"],
  ["/stop 1-3", "1 2 3"],
  ["/stop the last job", "3"],
  ["/stop the background jobs", "1 2 3"],
  ["/stop the job", ""],
  ["/stop all jobs but 2", ""],
  ["/jobs?", ""],
  ["/stop ice", "chat"],
  ["/stop, I meant Thursday", "chat"],
  ["/stop right now!!", "chat 1 2 3"],
  ["/stop!!!", "chat 1 2 3"],
  ["/stop the chat and the jobs", "chat 1 2 3"],
])("%j is answered at once, and stops %j", async (text, expected) => {
  const w = plays({ Wait: [never] });
  await w.start();
  for (const what of ["the copyright notice", "herons", "白鹭的数量"])
    await use(w, "job_start", { task: `Wait for ${what}` });
  await w.say("Wait here");
  const [answer] = await w.say(text);
  const stopped = [...answer.matchAll(/^Stopped|I stopped job (\d)/g)].map(([, number]) => number ?? "chat");
  expect(stopped.join(" ")).toBe(expected);
});

test("its question and report expire with the message that started it, and stay out of the archive", async () => {
  const w = plays({ go: [call("read"), start("Post it"), "Started."], Post: [call("send"), "Posted the herons."] });
  await w.start({ tools: [reader(), sender()] });
  const expiration = ["expiration", String(w.now() + 600)];
  const content = await w.admin.signer.nip04.encrypt(w.pubkey, "go");
  await w.admin.publish({ kind: 4, content, tags: [["p", w.pubkey], expiration] });
  await w.clock.advance(1000);
  await w.say(`/approve ${codeIn(told(w).find(codeIn))}`);
  const expiring = w.admin.inbox.filter(({ text }) => /\/approve|is done/.test(text));
  expect(expiring.map(({ tags }) => tags.find(([name]) => name === "expiration"))).toEqual([expiration, expiration]);
  await w.ask("/new");
  expect(await use(w, "history_search", { query: "herons" })).not.toContain("Posted");
});

test("the owner's key that started it hears its report, even if the admin has written since", async () => {
  const w = plays({ go: [start("Post it"), "Started."], Post: [() => after(w, 5000, "Posted.")] });
  const owner = w.person();
  await w.start({ owners: [owner.pubkey] });
  await w.say("go", owner, "nip17");
  await w.say("hello");
  await w.clock.advance(5000);
  expect([owner.inbox.at(-1)?.text, ...reports(w)]).toEqual(Array(2).fill("Job 1 is done: “Post it”\n\nPosted."));
});
