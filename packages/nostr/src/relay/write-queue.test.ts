import { composeMessage, memoryStorage, seconds } from "@didactyl/nostr";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { world } from "../../test/world.ts";

const PUBLIC_RELAY = { writeLimit: { perMinute: 6, banAfter: 10 } };
const QUESTION = { id: "a".repeat(64), createdAt: 0 };
const own = (event, more = {}) => [{ events: [event], route: { to: "own" }, ...more }];

function arrivalsAt(relay) {
  const texts = [];
  relay.onEvent(({ content }) => texts.push(content));
  return texts;
}

describe("under a write limit", () => {
  test("any load is delivered in order, with few refusals and across restarts", async () => {
    const step = fc.record({ gapMs: fc.nat(30_000), restarts: fc.nat(9).map((each) => each === 0) });
    const property = fc.asyncProperty(fc.array(step, { minLength: 20, maxLength: 60 }), async (steps) => {
      const { relay, network, note, clock, after } = world([PUBLIC_RELAY]);
      const [storage, arrivals] = [memoryStorage(), arrivalsAt(relay)];
      let running = await network({ storage });
      for (const [index, { gapMs, restarts }] of steps.entries()) {
        await running.outbox.add(own(await note(String(index)), { priority: "answer" }));
        await clock.advance(gapMs * (index % 2) * 0.5);
        if (restarts) running = await after(3000, running.close()).then(() => network({ storage }));
      }
      await clock.advance(steps.length * 16_000);
      expect(arrivals).toEqual(steps.map((_, index) => String(index)));
      expect(relay.writes.refused).toBeLessThanOrEqual(4);
    });
    await fc.assert(property, { seed: 1, numRuns: 15 });
  });

  test("answers go first, and a newer record takes the place of one that waits", async () => {
    const { relay, network, note, clock } = world([{ refuse: "ERROR: rate-limited: slow down" }]);
    const { outbox } = await network();
    const arrivals = arrivalsAt(relay);
    await outbox.add(own(await note("repair"), { priority: "background" }));
    await clock.advance(0);
    await outbox.add(own(await note("old record"), { key: "record" }));
    await outbox.add(own(await note("answer 1"), { priority: "answer" }));
    await outbox.add(own(await note("new record"), { key: "record" }));
    const { report } = await outbox.add(own(await note("answer 2"), { priority: "answer" }));
    expect((await report()).failed).toMatchObject([
      { temporary: true, reason: expect.stringContaining("rate-limited") },
    ]);
    relay.faults.refuse = undefined;
    await clock.advance(30_000);
    expect([arrivals, relay.writes.sent]).toEqual([["answer 1", "answer 2", "new record", "repair"], 4]);
  });

  test("a far stricter limit is learned too", async () => {
    const { relay, network, note, clock } = world([{ writeLimit: { perMinute: 1, banAfter: 10 } }]);
    const { outbox } = await network();
    for (let index = 0; index < 15; index++) await outbox.add(own(await note(String(index))));
    await clock.advance(3_600_000);
    expect([relay.find().length, relay.writes.bans]).toEqual([15, 0]);
  });

  test("a relay that has banned us is left alone for half an hour, also by the next start", async () => {
    const { relay, network, note, clock, after } = world([{ refuse: "banned: go away" }]);
    const storage = memoryStorage();
    const first = await network({ storage });
    await first.outbox.add(own(await note("answer"), { insist: true }));
    await after(60_000, first.close());
    relay.faults.refuse = undefined;
    const { outbox } = await network({ storage });
    const { failed } = await (await outbox.add(own(await note("post")))).report();
    expect(failed).toMatchObject([{ reason: "banned: go away", temporary: false }]);
    await clock.advance(25 * 60_000);
    expect(relay.writes.sent).toBe(0);
    await clock.advance(20 * 60_000);
    expect(relay.find().map(({ content }) => content)).toEqual(["answer"]);
  });

  test("what waits for a relay that is dropped goes to the relays in force", async () => {
    const { relay, add, network, note, clock } = world([{ refuse: "rate-limited: wait" }]);
    const { outbox, transport } = await network();
    await outbox.add(own(await note("post")));
    await outbox.add([{ events: [await note("refill")], route: { to: "relays", urls: [relay.url], ownOnly: true } }]);
    await clock.advance(0);
    const next = add();
    transport.setRelays([next.url]);
    relay.faults.refuse = undefined;
    await clock.advance(60_000);
    expect([relay.find(), next.find().map(({ content }) => content), outbox.unsent()]).toEqual([[], ["post"], 0]);
  });
});

test("answers keep their order through an outage", async () => {
  const { relay, network, note, clock } = world([{ refuse: "error: restarting" }]);
  const { outbox } = await network();
  const arrivals = arrivalsAt(relay);
  for (const text of ["1", "2", "3", "4", "5", "6"]) {
    if (text === "6") relay.faults.refuse = undefined;
    await outbox.add(own(await note(text), { priority: "answer" }));
    await clock.advance(2000);
  }
  expect(arrivals.join("")).toBe("123456");
});

test("an event that the relay has deleted is not sent again", async () => {
  const { network, note, clock } = world([{ refuse: "deleted: user requested deletion" }]);
  const { outbox } = await network();
  await outbox.add(own(await note(), { insist: true }));
  await clock.advance(0);
  expect(outbox.unsent()).toBe(0);
});

describe("dates", () => {
  test("a relay that refuses backdated wraps gets fresh ones, and the others do not", async () => {
    const { relays, network, person, clock } = world([{ dateLimit: { past: 60 } }, {}]);
    const running = await network();
    for (const text of ["one", "two", "three"]) {
      await running.outbox.add((await composeMessage(running, { to: person.pubkey, text, protocol: "nip17" })).parcels);
      await clock.advance(0);
    }
    const ages = relays.map((relay) =>
      relay.find({ "#p": [person.pubkey] }).map((wrap) => seconds(clock) - wrap.created_at),
    );
    expect(ages[0]).toEqual([0, 0, 0]);
    expect(Math.max(...ages[1])).toBeGreaterThan(60);
    expect(person.inbox.map(({ text }) => text)).toEqual(["one", "two", "three"]);
  });

  test.each(["nip04", "nip17"])(
    "an answer by %s that a wrong clock dated arrives once it is right",
    async (protocol) => {
      const { clock, network, person } = world([{ dateLimit: { future: 900 } }]);
      let errorMs = 365 * 86_400_000;
      const running = await network({ clock: { ...clock, now: () => clock.now() + errorMs } });
      const { parcels } = await composeMessage(running, {
        to: person.pubkey,
        text: "late",
        protocol,
        replyTo: QUESTION,
      });
      await running.outbox.add(parcels);
      await clock.advance(60_000);
      expect(person.inbox).toEqual([]);
      errorMs = 0;
      await clock.advance(6000);
      expect(person.inbox.map(({ text }) => text)).toEqual(["late"]);
    },
  );

  test.each(["before", "after"])(
    "our own copy of an answer outlasts a clock that jumps ahead %s it is written",
    async (when) => {
      const { clock, network, person, relay } = world([{ dateLimit: { future: 900 } }]);
      const YEAR_MS = 365 * 86_400_000;
      let errorMs = when === "before" ? YEAR_MS : 0;
      const running = await network({ clock: { ...clock, now: () => clock.now() + errorMs } });
      const draft = { to: person.pubkey, text: "late", protocol: "nip17", replyTo: QUESTION };
      const { parcels } = await composeMessage(running, draft);
      errorMs = YEAR_MS;
      relay.faults.refuse = when === "after" ? "error: try later" : undefined;
      await running.outbox.add(parcels);
      await clock.advance(60_000);
      [errorMs, relay.faults.refuse] = [0, undefined];
      await clock.advance(120_000);
      expect(relay.find({ kinds: [1059], "#p": [running.pubkey] })).toHaveLength(1);
    },
  );

  test.each(["nip04", "nip17"])(
    "an answer by %s is dated after its question, and expires as told",
    async (protocol) => {
      const { clock, network, person, relay } = world();
      const running = await network();
      const [createdAt, expiresAt] = [seconds(clock) + 90, seconds(clock) + 3600];
      const draft = { to: person.pubkey, text: "Yes", protocol, replyTo: { ...QUESTION, createdAt }, expiresAt };
      await running.outbox.add((await composeMessage(running, draft)).parcels);
      await clock.advance(0);
      expect(person.inbox[0].createdAt).toBe(createdAt + 1);
      for (const { tags } of relay.find()) expect(tags).toContainEqual(["expiration", String(expiresAt)]);
    },
  );
});
