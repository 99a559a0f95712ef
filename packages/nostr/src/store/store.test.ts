import { seconds } from "@didactyl/nostr";
import { expect, test, vi } from "vitest";
import * as z from "zod";
import { storeWorld } from "../../test/store.ts";

const HOUR_MS = 3_600_000;

test("another runtime's edit arrives live, and the next edit builds on it", async () => {
  const { runtime, done, textOn, relay } = storeWorld([{}, {}]);
  const [one, two] = [await runtime(), await runtime()];
  const heard = [];
  two.store.onChange(({ id }) => heard.push(id));
  const { event, answered } = await done(one.append("list", "a"));
  expect([answered.length, heard, await two.records.peek("list")]).toEqual([2, [event.id], "a"]);
  await done(two.append("list", "b"));
  expect(await textOn(relay, "list")).toBe("a b");
});

test.each([{ silent: true }, { down: true }, { refuseRequests: "blocked: no" }, { delayMs: 30_000 }])(
  "a relay with %o never looks empty",
  async (fault) => {
    const { runtime, done, relays, plantRecord, textOn, clock } = storeWorld([{}, fault]);
    await plantRecord([relays[1]], "list", "old");
    const { records, append } = await runtime();
    await expect(done(records.read("list"))).rejects.toMatchObject({ code: "relay_silent" });
    await expect(done(append("list", "new"))).rejects.toThrow(`/relays drop ${relays[1].url}`);
    expect(relays[0].find()).toEqual([]);
    for (const name of Object.keys(fault)) relays[1].faults[name] = undefined;
    await clock.advance(HOUR_MS / 4);
    await done(append("list", "new"));
    expect(await textOn(relays[0], "list")).toBe("old new");
  },
);

test("a silent relay holds up no new key, made-up address or record that may be lost", async () => {
  const { runtime, done } = storeWorld([{}, { silent: true }]);
  const [old, born] = [await runtime(), await runtime({ newKey: true })];
  expect((await done(born.append("a", "x"))).changed).toBe(true);
  expect((await done(old.append("b", "x", { anyRelay: true }))).changed).toBe(true);
  await done(old.append("c", "x", { fresh: true }));
  await done(old.append("c", "y"));
  expect(await old.records.peek("c")).toBe("x y");
});

test("a relay that was heard before a restart need not answer again", async () => {
  const { runtime, done, relays } = storeWorld([{}, {}]);
  const first = await runtime();
  await first.stop();
  relays[1].faults.silent = true;
  const { append } = await runtime({ storage: first.storage });
  await done(append("list", "a"));
  expect((await done(append("list", "b"))).answered).toEqual([relays[0].url]);
});

test("stale, wiped and full relays are filled again", async () => {
  const { runtime, done, relays, plantRecord, textOn, clock } = storeWorld([{}, {}, {}]);
  const texts = () => Promise.all(relays.map((relay) => textOn(relay, "list")));
  await plantRecord([relays[0]], "list", "stale", 200);
  await plantRecord([relays[1]], "list", "a");
  const { append } = await runtime();
  await clock.advance(1000);
  expect(await texts()).toEqual(["a", "a", "a"]);

  relays[2].faults.refuse = "blocked: the disk is full";
  expect((await done(append("list", "b"))).failed).toMatchObject([{ relay: relays[2].url }]);
  for (const relay of relays) relay.wipe();
  relays[0].dropConnections();
  await clock.advance(10_000);
  expect(await texts()).toEqual(["a b", undefined, undefined]);
  relays[2].faults.refuse = undefined;
  await clock.advance(HOUR_MS / 12);
  expect(await texts()).toEqual(["a b", "a b", "a b"]);
});

test("a burst never runs over a minute ahead, and a clean stop publishes its end", async () => {
  const { runtime, done, relay, textOn, clock } = storeWorld();
  const leads = [];
  relay.onEvent(({ created_at }) => leads.push(created_at - seconds(clock)));
  const { append, stop } = await runtime();
  const words = Array.from({ length: 200 }, (_, at) => `w${at}`);
  await done(Promise.all(words.map((word) => append("list", word))));
  expect(await textOn(relay, "list")).not.toBe(words.join(" "));
  await stop();
  expect(await textOn(relay, "list")).toBe(words.join(" "));
  expect(Math.max(...leads)).toBeLessThanOrEqual(60);
});

test("an edit outdates another runtime's version even while one of ours is held back", async () => {
  const { runtime, done, relay, plantRecord, clock } = storeWorld();
  const { append } = await runtime();
  await done(Promise.all(Array.from({ length: 53 }, () => append("list", "x"))));
  const theirs = await plantRecord([relay], "list", "theirs", -53);
  await clock.advance(0);
  expect((await done(append("list", "ours"))).event.created_at).toBeGreaterThan(theirs.created_at);
});

test("a version dated far ahead is not overwritten, and the clocks are blamed", async () => {
  const { runtime, done, relay, plantRecord } = storeWorld();
  await plantRecord([relay], "list", "later", -3600);
  await expect(done((await runtime()).append("list", "x"))).rejects.toMatchObject({ code: "clock_ahead" });
});

test("what cannot be decrypted or parsed is reported and left alone, and unknown tags are kept", async () => {
  const { runtime, done, relay, plant, plantRecord } = storeWorld();
  const tags = [
    ["d", "tagged"],
    ["client", "other"],
  ];
  await plant([relay], { kind: 30078, tags: [["d", "garbled"]], content: "not a ciphertext" });
  await plantRecord([relay], "prose", "not JSON");
  await plantRecord([relay], "shape", '{"items":3}');
  const before = relay.find();
  const { records, append } = await runtime();
  for (const [d, why] of Object.entries({ garbled: "cannot be decrypted", prose: "not JSON", shape: "at items" })) {
    const record = records.json(d, z.looseObject({ items: z.array(z.string()) }));
    await expect(done(record.read())).rejects.toThrow(why);
    await expect(done(record.edit(() => ({ items: [] })))).rejects.toMatchObject({ code: "unreadable_record" });
  }
  expect(relay.find()).toEqual(before);
  await plant([relay], { kind: 30078, tags });
  expect((await done(append("tagged", "x"))).event.tags).toEqual(tags);
});

test("a relay that is level is sent nothing, and one that refuses is tried with a few events at a time", async () => {
  const { runtime, done, relays, clock } = storeWorld([{}, { refuse: "blocked: full" }]);
  const { append, network } = await runtime();
  for (const d of "abcdefgh") await done(append(d, "x"));
  const publish = vi.spyOn(network.transport, "publish");
  await clock.advance(HOUR_MS / 12);
  expect(publish.mock.calls.flatMap(([, options]) => options.relays)).toEqual(Array(3).fill(relays[1].url));
  relays[1].faults.refuse = undefined;
  await clock.advance(HOUR_MS / 12);
  expect(relays[1].find()).toHaveLength(8);
});

test("a forgotten event does not come back from a stale relay, and its address can be used again", async () => {
  const { runtime, done, relays, clock } = storeWorld([{}, {}]);
  const first = await runtime();
  const { event } = await done(first.append("list", "old"));
  await first.store.forget({ kind: 30078, d: "list" }, event.created_at + 30);
  await first.stop();
  relays[0].wipe();
  const { records, append } = await runtime({ storage: first.storage });
  await clock.advance(1000);
  expect([await done(records.read("list")), relays[0].find()]).toEqual([undefined, []]);
  expect((await done(append("list", "new"))).event.created_at).toBe(event.created_at + 31);
  expect(await records.peek("list")).toBe("new");
});
