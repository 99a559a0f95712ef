import { describe, expect, test } from "vitest";
import { collect, world } from "../../test/world.ts";

test("a relay that is down from the start is retried after half a second, then up to every 30 s", async () => {
  const { clock, relay, pool, dials, person } = world([{ down: true }]);
  const transport = pool();
  const seen = collect(transport);
  await person.publish({ kind: 1, content: "meanwhile" });
  await clock.advance(600_000);
  const gaps = dials.slice(1).map(({ at }, index) => at - dials[index].at);
  expect(gaps[0]).toBeGreaterThan(400);
  expect(gaps[0]).toBeLessThanOrEqual(600);
  expect(Math.max(...gaps)).toBeLessThanOrEqual(30_000);
  expect(Math.min(...gaps.slice(6))).toBeGreaterThan(20_000);
  expect(new Set(gaps.slice(6)).size).toBeGreaterThan(5);
  expect(transport.status()).toEqual([{ url: relay.url, state: "down", reason: "connection refused" }]);
  relay.faults.down = false;
  await clock.advance(30_000);
  expect([transport.status()[0].state, ...seen.texts]).toEqual(["connected", "meanwhile"]);
});

test("a relay that hangs up on every request is not hammered", async () => {
  const { clock, pool, dials } = world([{ drop: 1 }]);
  collect(pool());
  await clock.advance(300_000);
  expect(dials.length).toBeGreaterThan(10);
  expect(dials.length).toBeLessThan(30);
});

test("a quiet socket is kept, a half-open one is noticed within 45 s, and what it missed arrives", async () => {
  const { clock, relay, pool, dials, person } = world();
  const transport = pool();
  const seen = collect(transport);
  await clock.advance(600_000);
  expect(dials).toHaveLength(1);
  await person.publish({ kind: 1, content: "heard" });
  await clock.advance(0);
  relay.faults.silent = true;
  await person.publish({ kind: 1, content: "missed" });
  await clock.advance(45_000);
  expect(transport.status()[0]).toMatchObject({ state: "down", reason: expect.stringMatching(/answering|timed out/) });
  relay.faults.silent = false;
  await clock.advance(15_000);
  expect([...seen.texts]).toEqual(["heard", "missed"]);
});

test.each([
  ["rate-limited: slow down", true],
  ["error: disk full", true],
  ["", true],
  ["blocked: not here", false],
])("the refusal %j is reported, and retried soon: %s", async (reason, temporary) => {
  const { clock, relay, pool, person, note } = world([{ refuse: reason, refuseRequests: reason }]);
  const transport = pool();
  const seen = collect(transport);
  await person.publish({ kind: 1, content: "stored" });
  expect(await transport.publish(await note())).toMatchObject({ answered: [], failed: [{ temporary }] });
  expect(transport.status()[0].reason).toBe(reason || "refused with no reason");
  relay.faults.refuseRequests = undefined;
  await clock.advance(2000);
  expect(seen.texts.has("stored")).toBe(temporary);
  await clock.advance(600_000);
  expect(seen.texts.has("stored")).toBe(true);
});

test.each([{ delayMs: 5000 }, { silent: true }])("a relay with %j delays nothing else", async (faults) => {
  const { relays, pool, note, after, person, clock } = world([faults, {}]);
  const transport = pool();
  const seen = collect(transport);
  await person.publish({ kind: 1, content: "at once" });
  await clock.advance(0);
  expect(seen.texts.has("at once")).toBe(true);
  const report = { answered: [relays[1].url], failed: [{ relay: relays[0].url, temporary: true }] };
  expect(await after(1000, transport.publish(await note()))).toMatchObject(report);
  expect(await after(50, transport.query([{ kinds: [1] }]))).toMatchObject(report);
});

test("a query tells an empty relay from one that is away, and can be cancelled", async () => {
  const { relays, pool, after } = world([{}, { down: true }, { silent: true }]);
  const transport = pool();
  const { answered, failed } = await after(6000, transport.query([{ kinds: [1] }], { patient: true }));
  expect([answered, failed.map(({ reason }) => reason)]).toEqual([
    [relays[0].url],
    ["connection refused", "timed out"],
  ]);
  const cancelled = await transport.query([{}], { relays: [relays[2].url], signal: AbortSignal.abort() });
  expect(cancelled.failed[0].reason).toBe("cancelled");
});

test("closing leaves no timer and dials no more", async () => {
  const { clock, pool, dials, note, add } = world([{}, { down: true }, { silent: true }]);
  const transport = pool();
  collect(transport);
  await transport.publish(await note(), { relays: [add().url] });
  transport.close();
  await clock.advance(0);
  expect([clock.pending(), dials.length]).toEqual([0, 4]);
});

describe.each(["connect", "req", "event"])("NIP-42 on %s", (auth) => {
  test.each(["our", "another's"])("works on %s relay with a slow signer, after every reconnect", async (whose) => {
    const { clock, relay, signer, pool, person, note, after } = world([{ auth }], { realCurve: true });
    const signEvent = (template) =>
      new Promise((resolve) => clock.after(4000, () => resolve(signer.signEvent(template))));
    const transport = pool({ signer: { ...signer, signEvent } });
    if (whose !== "our") transport.setRelays([]);
    const seen = collect(transport, { authors: [person.pubkey] }, { alsoOn: [relay.url] });
    for (let round = 1; round <= 4; round++) {
      await person.publish({ kind: 1, content: `round ${round}` });
      await clock.advance(6000);
      expect(seen.texts.size).toBe(round);
      const report = await after(5000, transport.publish(await note(), { relays: [relay.url] }));
      expect(report.answered).toEqual([relay.url]);
      relay.dropConnections();
    }
  });
});

test("a query signs in when asked to, and another's relay that does not insist never learns who we are", async () => {
  const { add, signer, pool, after } = world([], { realCurve: true });
  const signed = [];
  const signEvent = (template) => signed.push(template.tags[0][1]) && signer.signEvent(template);
  const [strict, lax] = [add(undefined, { auth: "req" }), add(undefined, { auth: "event" })];
  const query = pool({ signer: { ...signer, signEvent } }).query([{}], { relays: [strict.url, lax.url] });
  expect((await after(0, query)).failed).toEqual([]);
  expect(signed).toEqual([strict.url]);
});
