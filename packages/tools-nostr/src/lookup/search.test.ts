import { expect, test } from "vitest";
import { social } from "../../test/social.ts";

const texts = ({ events }) => events.map(({ content }) => content);

test("a search reads the whole span of relays that have no search and cap their answers", async () => {
  const w = await social();
  const [ann, bob] = [await w.named("Ann"), await w.remotePerson("wss://bob.example")];
  await w.follow(ann, bob);
  for (let n = 0; n < 520; n++) await ann.note(n % 250 === 10 ? `Ecash ${n}` : `Tea ${n}`, 60 * n);
  for (let n = 0; n < 30; n++)
    await bob.publish({ kind: 1, content: n === 29 ? "ecash afar" : "tea", created_at: w.now - 2000 * n });
  await ann.note("ecash last week", 600_000);
  w.relay.faults.cap = 100;
  bob.relay.faults.cap = 10;
  const result = await w.query({ authors: ["admin_follows"], since: "24h", search: "ecash" });
  expect(texts(result)).toEqual(["Ecash 10", "Ecash 260", "Ecash 510", "ecash afar"]);
  expect([result.incomplete, result.more]).toEqual([undefined, undefined]);
});

test("a search relay that gives its best matches first still yields them all", async () => {
  const w = await social();
  const index = w.relays.add("wss://search.example");
  const searches = w.makeSearching(index, 10);
  const ann = await w.named("Ann", {}, index);
  for (let n = 0; n < 45; n++) await ann.note(`ecash wallet${"!".repeat((n * 7) % 45)}`, 600 * n);
  await ann.note("cashu wallet", 30_000);
  await ann.note("cashu wallet scam", 30_001);
  const filter = { search: "wallet (ecash OR cashu) -scam", since: "24h" };
  expect(await w.query(filter)).toMatchObject({ events: [], incomplete: expect.stringContaining("no search relay") });
  await w.adminList(10007, [["relay", index.url]]);
  const result = await w.query(filter);
  expect([result.events.length, result.incomplete]).toEqual([46, undefined]);
  expect(new Set(searches)).toEqual(new Set(["wallet ecash", "wallet cashu"]));
  const newest = await w.query({ ...filter, limit: 3 });
  expect([newest.events, newest.incomplete]).toEqual([result.events.slice(0, 3), undefined]);

  w.directory.setSearchRelays(() => ["wss://gone.example"]);
  expect(await w.query(filter)).toMatchObject({ events: [], incomplete: "1 search relay did not answer." });
});

test("a relay too slow to be read to the end is said to be, with where to go on", async () => {
  const w = await social();
  const ann = await w.named("Ann");
  for (let n = 0; n < 120; n++) await ann.note(n === 119 ? "ecash" : "tea", 60 * n);
  Object.assign(w.relay.faults, { cap: 10, delayMs: 2500 });
  const filter = { authors: [ann.pubkey], since: "24h", search: "ecash" };
  const first = await w.query(filter);
  expect(first).toMatchObject({ events: [], incomplete: expect.stringContaining("could not be read to the end") });
  const [, until] = /"until":"(\d+)"/.exec(first.incomplete);
  expect(texts(await w.query({ ...filter, until }))).toEqual(["ecash"]);
});

test("when the relay that most follows name is dead, their other relays are asked", async () => {
  const w = await social();
  const people = [];
  for (let n = 0; n < 5; n++) {
    const own = w.relays.add(`wss://own${n}.example`);
    people.push(await w.named(`Person ${n}`, {}, own));
    const tags = ["wss://dead.example", own.url].map((url) => ["r", url]);
    w.relay.put(await people[n].publish({ kind: 10002, tags }));
    await people[n].note("hello");
  }
  await w.follow(...people);
  const { notes, incomplete } = await w.call("nostr_feed");
  expect(notes).toEqual(Array(5).fill(expect.stringMatching(/Person \d .*hello/)));
  expect(incomplete).toBe("Some relays did not answer (1 relay of other people).");
});

test("follows whose relays are too many to ask are counted", async () => {
  const w = await social();
  const people = [];
  for (let n = 0; n < 19; n++) people.push(await w.remotePerson(`wss://own${n}.example`));
  await w.follow(...people);
  expect((await w.call("nostr_feed")).incomplete).toBe("The own relays of 3 of the authors were not asked.");
});
