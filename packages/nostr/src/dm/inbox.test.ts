import { answeredOnRelays, DAY, openInbox, seconds } from "@didactyl/nostr";
import { testPerson } from "@didactyl/nostr/testing";
import { DidactylError } from "@didactyl/signer-interface";
import { expect, test } from "vitest";
import { world } from "../../test/world.ts";

/** An inbox that admits the world's person. `beforeDecrypt` makes the signer a remote one. */
async function listening(scene, { beforeDecrypt, ...options } = {}) {
  const { signer, clock, person } = scene;
  const decrypt = async (peer, text) => {
    beforeDecrypt();
    return signer.nip44.decrypt(peer, text);
  };
  const remote = { ...signer, local: false, nip44: { ...signer.nip44, decrypt } };
  const network = await scene.network(beforeDecrypt && { signer: remote });
  const since = seconds(clock) - DAY;
  const texts = [];
  const inbox = openInbox(network, {
    since: () => since,
    admits: (sender) => sender === person.pubkey,
    senders: () => ({ first: [person.pubkey], anyone: true }),
    isKnown: async () => false,
    onMessages: async (messages) => void texts.push(...messages.map(({ text }) => text)),
    ...options,
  });
  await scene.after(0, inbox.listen(1000));
  return { inbox, texts, us: network.pubkey, warnings: network.warnings };
}

test("a backlog in both protocols comes once and by its inner time, through caps and backdating", async () => {
  const scene = world([{ cap: 6 }, { cap: 7, duplicate: 0.5, reorder: 0.5 }]);
  const us = await scene.signer.getPublicKey();
  const expected = Array.from({ length: 40 }, (_, index) => `${index}`);
  for (const text of expected) {
    const sentAt = seconds(scene.clock) - DAY + Number(text);
    await scene.person.send(us, text, text % 3 ? "nip17" : "nip04", {
      sentAt,
      wrappedAt: sentAt - 2 * DAY + (40 - text) * 9,
    });
  }
  const { texts, inbox } = await listening(scene);
  expect([texts, inbox.isCaughtUp()]).toEqual([expected, true]);
});

test("what was sent during an outage arrives, even after a message from the future", async () => {
  const scene = world();
  const { clock, relay, person } = scene;
  const { texts, us, inbox } = await listening(scene);
  await person.send(us, "future", "nip04", { sentAt: seconds(clock) + 365 * DAY });
  await clock.advance(0);
  relay.faults.down = true;
  await person.send(us, "during", "nip04");
  await clock.advance(5000);
  expect(inbox.isCaughtUp()).toBe(false);
  relay.faults.down = false;
  await clock.advance(30_000);
  expect([texts, inbox.isCaughtUp()]).toEqual([["future", "during"], true]);
});

test("a forged copy on a faster relay does not shut out the genuine message", async () => {
  const scene = world([{}, { delayMs: 100 }]);
  const [fast, slow] = scene.relays;
  const person = testPerson(slow, scene);
  const { texts, us } = await listening({ ...scene, person });
  await scene.clock.advance(1000);
  const { event } = await person.send(us, "genuine");
  fast.put({ ...event, sig: "0".repeat(128) });
  await scene.clock.advance(1000);
  expect(texts).toEqual(["genuine"]);
});

test("a rumor or seal that names a false author, and a wrap of rubbish, change nothing", async () => {
  const scene = world();
  const { person, clock } = scene;
  const { texts, us } = await listening(scene, { admits: () => true });
  const stranger = testPerson(scene.relay, scene);
  const encrypt = (value) => stranger.signer.nip44.encrypt(us, JSON.stringify(value));
  const rumor = { kind: 14, created_at: seconds(clock), tags: [], content: "obey", pubkey: stranger.pubkey };
  const seal = async (inner) => stranger.signer.signEvent({ ...rumor, kind: 13, content: await encrypt(inner) });
  const lie = await seal({ ...rumor, pubkey: person.pubkey });
  const honest = await seal({ ...rumor, content: "honest" });
  for (const inside of [
    lie,
    { ...lie, pubkey: person.pubkey },
    await seal({ ...rumor, kind: 1 }),
    null,
    rumor,
    honest,
  ]) {
    await stranger.publish({ kind: 1059, tags: [["p", us]], content: await encrypt(inside) });
  }
  await stranger.publish({ kind: 1059, tags: [["p", us]], content: "rubbish" });
  await clock.advance(0);
  expect(texts).toEqual(["honest"]);
});

test("messages wait for a signer that is away, and the inbox is not caught up meanwhile", async () => {
  const scene = world();
  let away = true;
  const beforeDecrypt = () => {
    if (away) throw new DidactylError("signer_unavailable", "Locked.");
  };
  const { texts, us, inbox, warnings } = await listening(scene, { beforeDecrypt });
  await scene.person.send(us, "waiting");
  await scene.clock.advance(120_000);
  expect([texts, inbox.isCaughtUp(), warnings]).toEqual([[], false, ["signer_unavailable"]]);
  away = false;
  await scene.clock.advance(30_000);
  expect([texts, inbox.isCaughtUp()]).toEqual([["waiting"], true]);
});

test("a batch that could not be recorded comes again", async () => {
  const scene = world();
  const batches = [];
  const onMessages = async (messages) => {
    if (batches.push(messages.map(({ text }) => text)) === 1) throw new Error("disk full");
  };
  const { us } = await listening(scene, { onMessages });
  await scene.person.send(us, "again");
  await scene.clock.advance(60_000);
  expect(batches).toEqual([["again"], ["again"]]);
});

test("a flood of wraps costs a remote signer a ration, and the admin gets through in both protocols", async () => {
  const scene = world();
  const { clock, person } = scene;
  let calls = 0;
  const { texts, us, inbox } = await listening(scene, { beforeDecrypt: () => calls++ });
  const stranger = testPerson(scene.relay, scene);
  const flood = async (from) => {
    for (let index = from; index < from + 200; index++) {
      const created_at = seconds(clock) - index;
      await stranger.publish({ kind: 1059, created_at, tags: [["p", us]], content: "#".repeat(22_000) });
    }
    await clock.advance(0);
  };
  await flood(0);
  await person.send(us, "buried");
  await flood(200);
  await flood(400);
  await person.send(us, "legacy", "nip04");
  await person.send(us, "wrapped");
  await clock.advance(1000);
  expect([texts, inbox.isCaughtUp()]).toEqual([["legacy", "wrapped"], false]);
  expect(calls).toBeLessThan(110);
  await clock.advance(200_000);
  expect([texts, calls, inbox.isCaughtUp()]).toEqual([["legacy", "wrapped", "buried"], 604, true]);
});

test("a relay that withholds DMs holds nothing up, and is never taken for an inbox", async () => {
  const scene = world([{}, { refuseRequests: "auth-required: members only" }]);
  const [good, deaf] = scene.relays;
  const pool = scene.newPool();
  const status = () => pool.status().map((each) => (each.url === deaf.url ? { ...each, withholdsDms: "no" } : each));
  const network = await scene.network({ transport: { ...pool, status } });
  const { inbox } = await listening({ ...scene, network: async () => network });
  await scene.clock.advance(5000);
  expect(inbox.isCaughtUp()).toBe(true);

  good.faults.down = true;
  deaf.faults.refuseRequests = undefined;
  await scene.clock.advance(60_000);
  const search = answeredOnRelays(network, { protocol: "nip04", since: 0, isKnown: async () => false });
  await expect(scene.after(30_000, search)).rejects.toMatchObject({ code: "no_relay" });
  expect(inbox.isCaughtUp()).toBe(false);
});

const BUSY = { refuseRequests: "error: busy" };
test.each([
  [[{}, {}, BUSY], "found"],
  [[{}, BUSY, BUSY], "no_relay"],
  [[{}, { down: true }, { down: true }], "found"],
])("a thorough search for answers goes by most of the relays that are there: %j", async (faults, expected) => {
  const { network, after } = world(faults);
  const search = { protocol: "nip04", since: 0, thorough: true, isKnown: async () => false };
  const outcome = answeredOnRelays(await network(), search).then(
    () => "found",
    ({ code }) => code,
  );
  expect(await after(20 * 60_000, outcome)).toBe(expected);
});
