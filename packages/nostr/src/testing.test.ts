import { relayPool } from "@didactyl/nostr";
import { fakeClock, memoryRelays, testPerson } from "@didactyl/nostr/testing";
import { expect, test } from "vitest";

test("the clock fires timers in order, also those that a promise sets meanwhile", async () => {
  const clock = fakeClock(0);
  const fired = [];
  const note = () => fired.push(clock.now());
  clock.after(30, note);
  clock.after(10, () => Promise.resolve().then(() => clock.after(5, note)));
  clock.after(20, note)();
  clock.after(51, note);
  await clock.advance(50);
  expect([fired, clock.now(), clock.pending()]).toEqual([[15, 30], 50, 1]);
});

test("people exchange DMs, and a pool finds them", async () => {
  const clock = fakeClock();
  const { WebSocket, add } = memoryRelays({ clock });
  const relay = add();
  const [one, other] = [testPerson(relay, { clock }), testPerson(relay, { clock })];
  await one.send(other.pubkey, "old", "nip04");
  await one.send(other.pubkey, "new", "nip17", { wrappedAt: 7 });
  await clock.advance(0);
  expect(other.inbox.map(({ text, from }) => [text, from])).toEqual(["old", "new"].map((text) => [text, one.pubkey]));
  const pool = relayPool([relay.url, "wss://nowhere.example"], { WebSocket, clock });
  pool.open({ signer: one.signer });
  expect(await pool.query([{ kinds: [1059] }])).toMatchObject({
    events: [{ created_at: 7 }],
    failed: [{ relay: "wss://nowhere.example", reason: "connection refused" }],
  });
});

test("a relay keeps the newest version, and honours only the author's deletion", async () => {
  const relay = memoryRelays().add();
  const [author, other] = [testPerson(relay), testPerson(relay)];
  const newest = await author.publish({ kind: 0, created_at: 2 });
  await author.publish({ kind: 0, created_at: 1 });
  await other.publish({ kind: 5, tags: [["e", newest.id]] });
  expect(relay.find({ kinds: [0] })).toEqual([newest]);
  await author.publish({ kind: 5, tags: [["e", newest.id]] });
  relay.put(newest);
  expect(relay.find({ kinds: [0] })).toEqual([]);
});
