// What the agent writes to relays, also to those that refuse some of it.
import { relayPool } from "@didactyl/agent";
import { memoryStorage } from "@didactyl/nostr";
import type { NostrEvent } from "@didactyl/signer-interface";
import { describe, expect, test } from "vitest";
import { HOUR_MS, never, type World, world } from "./world.ts";

const heard = (w: World) => w.admin.inbox.map(({ text }) => text);
const isClaim = ({ tags, kind }: NostrEvent) => kind === 30078 && tags[0]?.[1] === "didactyl/presence";

/** A transport that notes each event. `treat` gives a reason to refuse it, or milliseconds to delay it. */
function watched(
  w: World,
  treat: (event: NostrEvent, relay: string) => string | number | false = () => false,
  relays = [w.relay],
) {
  const sent: NostrEvent[] = [];
  class WatchedSocket extends w.network.WebSocket {
    listeners: ((event: { data: string }) => void)[] = [];
    constructor(readonly url: string) {
      super(url);
    }
    addEventListener(type: string, listener) {
      if (type === "message") this.listeners.push(listener);
      super.addEventListener(type, listener);
    }
    send(text: string) {
      const [type, event] = JSON.parse(text);
      const fate = type === "EVENT" && sent.push(event) && treat(event, this.url);
      if (fate === false) return super.send(text);
      if (typeof fate === "number") return void w.clock.after(fate, () => super.send(text));
      const data = JSON.stringify(["OK", event.id, false, fate]);
      queueMicrotask(() => this.listeners.forEach((each) => void each({ data })));
    }
  }
  const urls = relays.map(({ url }) => url);
  return {
    sent,
    options: { role: "shared", transport: relayPool(urls, { WebSocket: WatchedSocket, clock: w.clock }) } as const,
  };
}

test("a five-minute schedule that notifies by NIP-17 uploads under 10 kB a firing in all", async () => {
  const w = world(() => "All is well, and the disk is a third full. ".repeat(5));
  const { sent, options } = watched(w);
  await w.start(options);
  await w.say("Hello", w.admin, "nip17");
  const skill = { d: "tick", content: "Report.", trigger: "cron", filter: "*/5 * * * *", notify: "admin" };
  await w.settle(w.agent.call("skill_create", skill));
  await w.clock.advance(HOUR_MS);
  const [from, before] = [sent.length, heard(w).length];
  await w.clock.advance(2 * HOUR_MS);
  expect(heard(w).length - before).toBe(24);
  expect(JSON.stringify(sent.slice(from)).length / 24).toBeLessThan(10_000);
});

describe.each(["blocked: kind not allowed", "error: kind not allowed"])("a relay that says %j to records", (reason) => {
  test("is seldom asked again, and still carries an answer that was ready while it was down", async () => {
    const w = world(({ user }) => user);
    const { sent, options } = watched(w, ({ kind }) => kind === 30078 && reason);
    await w.start(options);
    await w.say("one");
    await w.clock.advance(2 * HOUR_MS);
    const from = sent.length;
    await w.clock.advance(4 * HOUR_MS);
    expect(sent.length - from).toBeLessThan(10);
    w.model.script = () => {
      w.relay.faults.down = true;
      return new Promise((resolve) => w.clock.after(5000, () => resolve("two")));
    };
    await w.say("two");
    await w.clock.advance(10_000);
    w.relay.faults.down = false;
    await w.clock.advance(60_000);
    expect(heard(w)).toEqual(["one", "two"]);
  });

  test("is seldom asked again when another relay keeps reconnecting", async () => {
    const w = world(({ user }) => user);
    const picky = w.network.add();
    const treat = ({ kind }, relay) => kind === 30078 && relay === picky.url && reason;
    const { sent, options } = watched(w, treat, [w.relay, picky]);
    await w.start(options);
    await w.say("one");
    await w.clock.advance(3 * HOUR_MS);
    const from = sent.length;
    for (let drops = 0; drops < 12; drops++) {
      w.relay.dropConnections();
      await w.clock.advance(HOUR_MS / 4);
    }
    expect(sent.length - from).toBeLessThan(10);
  });
});

test("a relay that refuses one record is still refilled soon after it has lost the rest", async () => {
  const w = world(() => "Hello");
  const picky = w.network.add();
  const treat = (event, relay) => isClaim(event) && relay === picky.url && "blocked: no";
  await w.start(watched(w, treat, [w.relay, picky]).options);
  await w.say("Hello");
  await w.clock.advance(6.5 * HOUR_MS);
  const held = picky.find({ kinds: [30078] });
  picky.wipe();
  await w.clock.advance(600_000);
  expect([held.length, picky.find({ kinds: [30078] })]).toEqual([1, held]);
});

test.each([1500, 12_000])("a relay that takes %i ms to store a claim does not unseat the only runtime", async (ms) => {
  const w = world(never);
  const { sent, options } = watched(w, (event) => isClaim(event) && ms);
  const agent = await w.start(options);
  const roles = [];
  agent.on("role", ({ role }) => roles.push(role));
  await w.clock.advance(600_000);
  expect([agent.status().role, roles]).toEqual(["active", []]);
  expect(sent.filter(isClaim).length).toBeLessThan(3);
});

test("a claim that met a ban is stored once the ban has ended", async () => {
  const w = world();
  w.relay.faults.refuse = "banned: try again later";
  await w.start({ role: "shared" });
  w.relay.faults.refuse = undefined;
  await w.clock.advance(2 * HOUR_MS);
  expect(w.relay.find().filter(isClaim)).toHaveLength(1);
});

test("a first start on a limited relay answers at once, and is not banned", async () => {
  const w = world(({ user }) => user);
  w.relay.faults.writeLimit = { perMinute: 6, banAfter: 2 };
  await w.start({ role: "shared", profile: { name: "Fern" }, soul: "Be kind.", newKey: true });
  expect(await w.say("one", w.admin, "nip17")).toEqual(["one"]);
  await w.clock.advance(600_000);
  expect([w.agent.status().unsent, w.relay.writes.bans]).toEqual([0, 0]);
});

test("an answer that is refused for our wrong clock is seldom sent again, and arrives once that is set", async () => {
  const w = world(({ user }) => user);
  let lead = 600;
  const isAhead = ({ created_at }) => created_at > w.now() - lead + 300;
  const { sent, options } = watched(w, (event) => isAhead(event) && "invalid: created_at is too late");
  w.clock.jump(lead * 1000);
  await w.start(options);
  const question = { kind: 4, tags: [["p", w.pubkey]], created_at: w.now() - lead };
  await w.admin.publish({ ...question, content: await w.admin.signer.nip04.encrypt(w.pubkey, "one") });
  await w.clock.advance(HOUR_MS);
  expect(sent.filter(({ kind }) => kind === 4).length).toBeLessThan(30);
  w.clock.jump(-lead * 1000);
  lead = 0;
  await w.clock.advance(15_000);
  expect(heard(w)).toEqual(["one"]);
});

test("a refusal for a banned word does not hold up the next answer", async () => {
  const w = world(({ user }) => user);
  await w.start(watched(w, ({ kind }) => kind === 30078 && "blocked: banned words").options);
  expect(await w.say("one")).toEqual(["one"]);
});

test("a standby beside a relay that keeps dropping asks ever more rarely", async () => {
  const w = world();
  const flaky = w.network.add();
  await w.start(watched(w, undefined, [w.relay, flaky]).options);
  await w.start({ ...watched(w, undefined, [w.relay, flaky]).options, storage: memoryStorage() });
  await w.clock.advance(60_000);
  const before = w.relay.writes.sent;
  for (let drops = 0; drops < 30; drops++) {
    flaky.dropConnections();
    await w.clock.advance(60_000);
  }
  expect(w.relay.writes.sent - before).toBeLessThan(16);
});

test("a crashed holder is replaced after five minutes on a relay that refuses ephemeral events", async () => {
  const w = world(({ user }) => user);
  const treat = ({ kind }) => kind === 21078 && "blocked: no ephemeral events";
  const [crashed, next] = [watched(w, treat), watched(w, treat)];
  await w.start(crashed.options);
  crashed.options.transport.close();
  await w.start({ ...next.options, storage: memoryStorage() });
  await w.say("one");
  await w.clock.advance(320_000);
  expect(heard(w)).toEqual(["one"]);
});
