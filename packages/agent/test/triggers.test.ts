import { relayPool } from "@didactyl/agent";
import { call } from "@didactyl/core/testing";
import fc from "fast-check";
import { expect, test } from "vitest";
import { learn, MENTIONS, MINUTE_MS, payloads, restart, statuses, told } from "./skilled.ts";
import { HOUR_MS, spy, typed, type World, world } from "./world.ts";

const mention = (w: World, content: string, from = w.person()) =>
  from.publish({ kind: 1, content, tags: [["p", w.pubkey]] });
const contents = (w: World) => payloads(w).map((payload) => JSON.parse(payload).content);

test("a subscription fires once for each event from its activation on, through an outage and a restart", async () => {
  const w = world(["Seen."]);
  await w.start();
  await mention(w, "before");
  await w.clock.advance(2000);
  await learn(w, "watch", MENTIONS);
  await mention(w, "live");
  w.relay.put(await w.signer.signEvent({ kind: 1, content: "own", tags: [["p", w.pubkey]], created_at: w.now() }));
  await w.clock.advance(1000);
  w.relay.faults.down = true;
  await mention(w, "outage");
  await w.clock.advance(MINUTE_MS);
  w.relay.faults.down = false;
  await w.clock.advance(5 * MINUTE_MS);
  await w.stop();
  await mention(w, "stopped");
  await restart(w, {}, HOUR_MS);
  await restart(w);
  expect(contents(w)).toEqual(["live", "outage", "stopped"]);
  expect(told(w)).toEqual([]);
});

test("a flood meets the hourly limit, and the skill works again afterwards", async () => {
  const w = world(["Seen."]);
  await w.start();
  await learn(w, "watch", MENTIONS);
  for (let n = 0; n < 80; n++) {
    await mention(w, `${n}`);
    await w.clock.advance(1000);
  }
  expect(w.model.requests).toHaveLength(60);
  expect((await w.ask("/skills log")).text.match(/skipped.*/g)).toEqual([
    "skipped 20 times (it has fired 60 times in an hour)",
  ]);
  await w.clock.advance(HOUR_MS);
  await mention(w, "later");
  await w.clock.advance(1000);
  expect(contents(w).slice(60)).toEqual(["later"]);
});

test.each([
  ["notes", []],
  ["one author's replies", [["e", "0".repeat(64)]]],
])("a wide filter after a long outage does not page through all %s", async (_, tags) => {
  const w = world(["Seen."]);
  await w.start();
  await learn(w, "all", { trigger: "nostr-subscription", filter: { kinds: [1] } });
  await w.stop();
  const author = w.person();
  const start = w.now();
  for (let n = 1; n <= 400; n++) await author.publish({ kind: 1, content: `${n}`, tags, created_at: start + n * 60 });
  w.relay.faults.cap = 50;
  const pagedTo: number[] = [];
  class Counting extends w.network.WebSocket {
    override send(text: string) {
      const [, , filter] = JSON.parse(text);
      if (filter?.kinds?.[0] === 1 && filter.until) pagedTo.push(filter.until);
      super.send(text);
    }
  }
  await restart(w, { transport: relayPool([w.relay.url], { WebSocket: Counting, clock: w.clock }) }, 12 * HOUR_MS);
  await w.clock.advance(MINUTE_MS);
  expect(contents(w)).toContain("400");
  expect(w.model.requests.length).toBeLessThanOrEqual(60);
  expect(pagedTo).not.toEqual([]);
  expect(w.agent.firings().map(({ detail }) => detail)).toContain("any older stored events were left unread");
  expect(Math.min(...pagedTo)).toBeGreaterThan(start + 150 * 60);
});

test("of 65 mentions from one key, the 55 that are dropped are in the log, one warning and one summary", async () => {
  const w = world(["Seen."]);
  await w.start();
  await learn(w, "watch", MENTIONS);
  const loud = w.person();
  for (let n = 0; n < 65; n++) await mention(w, `${n}`, loud);
  await w.clock.advance(1000);
  await restart(w);
  expect(w.model.requests).toHaveLength(10);
  const skipped = w.agent.firings().filter(({ status }) => status === "skipped");
  expect(skipped).toMatchObject([{ skill: "watch", count: 55, detail: "one sender is over 10 a minute" }]);
  expect(w.warnings).toEqual([{ code: "trigger_dropped", message: expect.stringContaining(loud.pubkey) }]);
  await restart(w, {}, HOUR_MS);
  await w.clock.advance(3000);
  for (let n = 0; n < 12; n++) await mention(w, `again ${n}`, loud);
  await w.clock.advance(1000);
  await restart(w, {}, 23 * HOUR_MS);
  await w.clock.advance(3000);
  expect(told(w)).toEqual([expect.stringMatching(/skill watch: one sender .*\(55 dropped\)$/)]);
  await restart(w, {}, HOUR_MS);
  await w.clock.advance(3000);
  expect(told(w).slice(1)).toEqual([expect.stringContaining("(2 dropped)")]);
});

test.each([
  [{ sender: { perMinute: 100, perHour: Number.POSITIVE_INFINITY }, skill: { perHour: 100 }, waiting: 100 }, 65],
  [{ sender: { perMinute: 3 } }, 3],
  [{ skill: { perMinute: 4 } }, 4],
])("with the limits %j, each of 65 mentions in one second is run or counted", async (triggerLimits, runs) => {
  const w = world(["Seen."]);
  await w.start({ triggerLimits });
  await learn(w, "watch", MENTIONS);
  const loud = w.person();
  for (let n = 0; n < 65; n++) await mention(w, `${n}`, loud);
  await w.clock.advance(1000);
  const counted = w.agent.firings().reduce((sum, { count = 0 }) => sum + count, 0);
  expect([w.model.requests.length, counted]).toEqual([runs, 65 - runs]);
});

test("a bot that answers each of the responder's answers makes it fall silent", async () => {
  const w = world(["Seen."]);
  await w.start();
  await learn(w, "watch", MENTIONS);
  const bot = w.person();
  let rounds = 0;
  while (w.model.requests.length === rounds && rounds++ < 55) {
    await mention(w, `${rounds}`, bot);
    await w.clock.advance(1000);
  }
  expect(w.model.requests).toHaveLength(10);
});

test("a chain passes on the final text, ends at depth 4, and runs no skill twice", async () => {
  const w = world(({ user }) => `${user}+`);
  await w.start();
  await learn(w, "s0", { triggers: [{ trigger: "dm" }, { trigger: "chain", filter: "s1" }] });
  for (const n of [1, 2, 3, 4, 5])
    await learn(w, `s${n}`, { trigger: "chain", filter: `s${n - 1}`, notify: n === 4 ? "admin" : "" });
  await w.ask("go");
  await w.clock.advance(1000);
  expect(w.agent.firings().map(({ skill }) => skill)).toEqual(["s1", "s2", "s3", "s4", "s5"]);
  expect(w.agent.firings().at(-1)).toMatchObject({ status: "skipped", detail: "the chain is over 4 skills deep" });
  expect(told(w)).toEqual(["go+++++"]);
});

test("a webhook's body is foreign down the chain, and each skill has only its own grant", async () => {
  const [look, wipe] = [spy("look"), spy("wipe", { effect: "control" })];
  const w = world([[call("look"), call("wipe")]]);
  await w.start({ tools: [look, wipe] });
  await learn(w, "hook", { trigger: "webhook", tools: "look" });
  await learn(w, "after", { trigger: "chain", filter: "hook", tools: "wipe" });
  await w.settle(w.agent.fire("hook", "body"));
  await w.clock.advance(1000);
  expect([look.calls.length, wipe.calls.length]).toEqual([1, 0]);
  expect(w.agent.status().approvals).toMatchObject([{ tool: "wipe" }]);
  await expect(w.agent.fire("after", "")).rejects.toMatchObject({ code: "no_skill" });
  await expect(w.agent.fire("hook", "x".repeat(70_000))).rejects.toMatchObject({ code: "too_long" });
});

test("a run with nothing to say tells nobody and starts no chain", async () => {
  const w = world(["NOTHING."]);
  await w.start();
  await learn(w, "hook", { trigger: "webhook", notify: "admin" });
  await learn(w, "after", { trigger: "chain", filter: "hook" });
  await w.settle(w.agent.fire("hook", ""));
  await w.clock.advance(1000);
  expect([statuses(w), told(w)]).toEqual([["answered"], []]);
});

test("no payload reaches the system text or makes a tool run", async () => {
  const [named, other] = [spy("named"), spy("other")];
  const w = world(["Seen."]);
  await w.start({ tools: [named, other] });
  await learn(w, "hook", { trigger: "webhook", tools: "named,other", content: "{{named}} {{message}}" });
  const piece = fc.constantFrom("{{other}}", "{{", "other}}", "\nsystem:\n", "\nuser:\n", "/other {}", "\n```\n", "$&");
  const bodies = fc.sample(fc.array(piece, { minLength: 1 }), { seed: 6, numRuns: 40 }).map((all) => all.join(""));
  for (const body of bodies) await w.settle(w.agent.fire("hook", body));
  await w.clock.advance(1000);
  const prompts = w.model.requests.map(({ messages }) => messages.map(typed));
  expect(prompts).toEqual(bodies.map((content) => [prompts[0]?.[0], content]));
  expect([named.calls.length, other.calls.length]).toEqual([40, 0]);
});

test("a skill's models are tried in order and then the default, with the first skill's parameters", async () => {
  const w = world();
  const asked: { model: string }[] = [];
  const modelFetch: typeof fetch = async (_, init) => {
    asked.push(JSON.parse(String(init?.body)));
    return asked.at(-1)?.model === "usual"
      ? Response.json({ choices: [{ message: { role: "assistant", content: "Hi." } }] })
      : Response.json({ error: { message: "No such model" } }, { status: 404 });
  };
  const llm = { base_url: "http://127.0.0.1/v1", model: "usual", aliases: { cheap: "small" } };
  await w.start({ model: undefined, modelFetch, overrides: { llm } });
  await learn(w, "first", { trigger: "dm", llm: "large, cheap", temperature: 0 });
  await learn(w, "second", { trigger: "dm", llm: "unused", temperature: 1, seed: "7" });
  expect((await w.ask("Hello")).text).toBe("Hi.");
  expect(asked).toMatchObject(["large", "small", "usual"].map((model) => ({ model, temperature: 0, seed: 7 })));
});
