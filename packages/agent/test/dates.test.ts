import { relayPool } from "@didactyl/agent";
import { call } from "@didactyl/core/testing";
import { memoryStorage } from "@didactyl/nostr";
import { describe, expect, test } from "vitest";
import { HOUR_MS, spy, typed, world } from "./world.ts";

const MINUTE_MS = 60_000;
const YEAR_MS = 365 * 24 * HOUR_MS;

/** A world in which the agent's wall clock alone can be wrong. Its relay refuses events from the future. */
function skewed(script = ({ user }) => `re ${user}`) {
  const w = world(script);
  const clock = { ...w.clock, now: () => w.clock.now() + s.offset };
  function transport() {
    const pool = relayPool([w.relay.url], { WebSocket: w.network.WebSocket, clock });
    const failed = [{ relay: w.relay.url, reason: "invalid: created_at too late", temporary: false }];
    const publish = async (event, options) =>
      event.created_at > w.now() + 900 ? { answered: [], failed } : pool.publish(event, options);
    return { ...pool, publish };
  }
  const s = {
    w,
    offset: 0,
    start: (options = {}) => w.start({ clock, transport: transport(), ...options }),
    /** Steps the clock, with the agent running or stopped meanwhile. */
    async set(offset, restart, options = {}) {
      if (restart) await w.stop();
      s.offset = offset;
      if (restart) await s.start(options);
      await w.clock.advance(10_000);
    },
    ran: () => w.model.requests.map(({ messages }) => typed(messages.at(-1))),
    told: () => w.admin.inbox.map(({ text }) => text),
  };
  return s;
}

describe.each([true, false])("once the clock is right (restart: %s)", (restart) => {
  test("after a date far ahead, the agent hears again and runs nothing twice", async () => {
    const s = skewed();
    const { w } = s;
    await s.start();
    await w.say("one");
    await w.say("two", w.admin, "nip17");
    await s.set(YEAR_MS, true);
    await w.clock.advance(MINUTE_MS);
    expect(await w.storage.list("seen/")).toEqual([]);
    await w.say("meanwhile");
    await s.set(0, restart);
    await w.say("three");
    await w.say("four", w.admin, "nip17");
    await s.set(0, true);
    expect(s.ran()).toEqual(["one", "two", "meanwhile", "three", "four"]);
    expect(s.told()).toEqual(s.ran().map((text) => `re ${text}`));
  });

  test.each([20 * MINUTE_MS, YEAR_MS, -50 * YEAR_MS])("after a first start %i ms off, it hears", async (offset) => {
    const s = skewed();
    await s.w.say("before its time");
    s.offset = offset;
    await s.start();
    await s.set(0, restart);
    await s.w.say("one");
    await s.w.say("two", s.w.admin, "nip17");
    await s.w.stop();
    await s.w.say("while it was off");
    await s.start();
    await s.w.clock.advance(1000);
    expect(s.ran()).toEqual(["one", "two", "while it was off"]);
  });

  test.each([-20 * MINUTE_MS, -50 * YEAR_MS, 30 * HOUR_MS, YEAR_MS])(
    "after a boot %i ms off, what waited is run",
    async (offset) => {
      const s = skewed();
      const { w } = s;
      await s.start();
      await w.say("before");
      await w.stop();
      await w.clock.advance(HOUR_MS);
      await w.say("one");
      await w.say("two", w.admin, "nip17");
      s.offset = offset;
      await s.start();
      await w.clock.advance(90_000);
      await s.set(0, restart);
      expect(s.told()).toEqual(["re before", "re one", "re two"]);
    },
  );
});

test("a message that arrives just after our clock was set back waits for the correction", async () => {
  const s = skewed();
  await s.start();
  await s.w.clock.advance(3 * HOUR_MS);
  await s.set(-2 * HOUR_MS, false);
  await s.w.say("patient");
  await s.set(0, false);
  expect(s.told()).toEqual(["re patient"]);
});

test("a message waits for as long as the relays refuse our date", async () => {
  const s = skewed();
  await s.start();
  await s.set(YEAR_MS, false);
  await s.w.say("patient");
  await s.w.clock.advance(20 * MINUTE_MS);
  await s.set(0, false);
  expect(s.told()).toEqual(["re patient"]);
});

test("a message from a phone that is far ahead is named in one notice, whether it waited or not", async () => {
  const s = skewed();
  const { w } = s;
  await s.start();
  await w.admin.send(w.pubkey, "live", "nip17", { sentAt: Number.MAX_SAFE_INTEGER, wrappedAt: w.now() });
  await w.clock.advance(1000);
  await w.stop();
  await w.admin.send(w.pubkey, "stored", "nip04", { sentAt: w.now() + 3600 });
  await s.start();
  await w.clock.advance(2 * HOUR_MS);
  await s.set(0, true);
  expect(s.told()).toEqual([expect.stringMatching(/ahead.*live$/s), expect.stringMatching(/ahead.*stored$/s)]);
  expect(s.ran()).toEqual([]);
});

test("a restore names the last day's unanswered messages once, and a new agent says nothing", async () => {
  const s = skewed();
  const { w } = s;
  await w.say("to nobody");
  await s.start();
  await w.clock.advance(1000);
  await w.say("answered");
  await w.say("answered too", w.admin, "nip17");
  await w.stop();
  expect(s.told()).toEqual(["re answered", "re answered too"]);
  await w.say("too old", w.admin, "nip17");
  await w.clock.advance(25 * HOUR_MS);
  await s.start({ storage: memoryStorage() });
  await w.say("fresh", w.admin, "nip17");
  await w.stop();
  await w.say("missed");
  await w.say("missed too", w.admin, "nip17");
  const storage = memoryStorage();
  await s.start({ storage });
  await s.set(0, true, { storage });
  expect(s.told().slice(2)).toEqual(["re fresh", expect.stringMatching(/^2 messages.*\n.*missed\n.*missed too$/)]);
  expect(s.ran()).toHaveLength(3);
});

test.each(["a new", "an old"])("%s journal under a slow clock does not run what another has answered", async (age) => {
  const s = skewed();
  const storage = memoryStorage();
  if (age === "an old") {
    await s.start({ storage });
    await s.w.stop();
  }
  await s.start();
  await s.w.say("answered", s.w.admin, "nip17");
  await s.w.clock.advance(MINUTE_MS);
  await s.set(-HOUR_MS, true, { storage });
  await s.set(0, false);
  expect(s.told()).toEqual(["re answered"]);
});

describe("a bare yes", () => {
  /** A question that took the model 30 s, to a request from a phone whose clock is `off` seconds ahead. */
  async function asked(off) {
    const wipe = spy("wipe", { effect: () => ({ effect: "control", confirm: "it wipes" }) });
    const s = skewed(({ results }) =>
      results.length ? "Done." : new Promise((done) => s.w.clock.after(30_000, () => done(call("wipe")))),
    );
    await s.start({ tools: [wipe] });
    const say = async (text, ago = 0) => {
      await s.w.admin.send(s.w.pubkey, text, "nip04", { sentAt: s.w.now() + off - ago });
      await s.w.clock.advance(1000);
    };
    await say("Wipe it");
    await s.w.clock.advance(31_000);
    return { s, say, wipe };
  }

  test.each([0, -90, -600, 90, 600])("from a phone %i s off counts only if written after the question", async (off) => {
    const { s, say, wipe } = await asked(off);
    await say("yes", 15);
    expect([wipe.calls, s.told().at(-1)]).toEqual([[], expect.stringContaining("written before my question")]);
    await say("yes");
    expect(wipe.calls).toHaveLength(1);
  });

  test.each([-10 * MINUTE_MS, 5 * HOUR_MS])("counts after our clock stepped by %i ms", async (offset) => {
    const { s, say, wipe } = await asked(0);
    await s.set(offset, false);
    await s.w.clock.advance(MINUTE_MS);
    await say("yes");
    expect(wipe.calls).toHaveLength(1);
  });
});

test("a step of the clock neither lifts nor prolongs a rate limit", async () => {
  const s = skewed();
  const peer = s.w.person();
  await s.start({ overrides: { security: { peers: [peer.pubkey] } } });
  for (let count = 0; count < 10; count++) await s.w.say(`${count}`, peer);
  await s.set(5 * MINUTE_MS, false);
  expect(await s.w.say("too soon", peer)).toEqual([]);
  await s.set(-10 * MINUTE_MS, false);
  await s.w.clock.advance(MINUTE_MS);
  expect(await s.w.say("again", peer)).toEqual(["re again"]);
});

test("a thread keeps its order after a date far ahead, and still sets foreign text aside when idle", async () => {
  const s = skewed([call("read"), "PLANTED"]);
  const { w } = s;
  s.offset = YEAR_MS;
  await s.start({ tools: [spy("read", { reads: ["foreign"] })] });
  await w.ask("First");
  await s.set(0, false);
  w.model.script = ["Fine."];
  await w.ask("Second");
  await w.clock.advance(7 * HOUR_MS);
  await w.ask("Third");
  expect(w.shown()).toMatch(/First.*Second.*Third/);
  expect(w.shown()).not.toContain("PLANTED");
});

test.each([1, 7920, 15_839])(
  "through random steps and restarts, each message is run once or named (seed %i)",
  async (seed) => {
    let state = seed;
    const pick = (options) => {
      state = (Math.imul(state, 1_664_525) + 1_013_904_223) >>> 0;
      return options[Math.floor((state / 2 ** 32) * options.length)];
    };
    const s = skewed();
    await s.start();
    await s.w.say("first");
    const sent = Array.from({ length: 12 }, (_, index) => `<${index}>`);
    for (const text of sent) {
      const offset = pick([0, 20 * MINUTE_MS, -20 * MINUTE_MS, 100 * HOUR_MS, -100 * HOUR_MS, YEAR_MS, -50 * YEAR_MS]);
      await s.set(offset, pick([true, false]));
      await s.w.clock.advance(pick([0, 70_000]));
      await s.w.say(text, s.w.admin, pick(["nip04", "nip17"]));
    }
    await s.set(0, true);
    await s.w.clock.advance(HOUR_MS);
    expect(s.ran()).toEqual([...new Set(s.ran())]);
    expect(sent.filter((text) => !s.told().some((told) => told.includes(text)))).toEqual([]);
  },
);
