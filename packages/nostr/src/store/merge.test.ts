import { memoryStorage, seconds, withoutLineage } from "@didactyl/nostr";
import fc from "fast-check";
import { describe, expect, test, vi } from "vitest";
import { storeWorld } from "../../test/store.ts";

const DAY_MS = 86_400_000;
const entry = (id, marks = "") => `<!-- didactyl 1 entry ${id} 2026-01-01T00:00:00Z${marks} -->\n> ${id}\n\n`;
const idsIn = (text = "") => [...text.matchAll(/entry (\w+)/g)].map(([, id]) => id).sort();
const save = ({ records }, id, marks) => records.edit("memory", (text = "") => text + entry(id, marks));
const forget = ({ records }, id) => records.edit("memory", (text = "") => text.replace(entry(id), ""));
const BOOKMARKS = { kind: 10003 };
const editTags = ({ store }, change, address = BOOKMARKS) =>
  store.edit(address, (list) => ({ tags: change(list?.tags ?? []), content: list?.content ?? "" }));
const mark = (runtime, value, address) => editTags(runtime, (tags) => [...tags, ["t", value]], address);
const unmark = (runtime, value) => editTags(runtime, (tags) => tags.filter((tag) => tag[1] !== value));
const marksOn = (relay, kind = 10003) =>
  withoutLineage(relay.find({ kinds: [kind] })[0]?.tags ?? []).map(([, value]) => value);

/** One history is written on the first relay and another on the second. Then the second's home learns of the first. */
async function meetLate(older, newer) {
  const w = storeWorld([{}, {}]);
  const first = await w.runtime({ on: [w.relays[0]] });
  await w.done(older(first));
  await first.stop();
  await w.clock.advance(10_000);
  const second = await w.runtime({ on: [w.relays[1]] });
  await w.done(newer(second));
  await second.ownRelays.add(w.relays[0].url);
  await w.clock.advance(10_000);
  return { ...w, second };
}

describe("two histories that never met", () => {
  test("keep the entries of both, with their marks, on both relays", async () => {
    const { relays, textOn } = await meetLate(
      (first) => save(first, "old", " foreign"),
      (second) => save(second, "new"),
    );
    for (const relay of relays) expect(await textOn(relay, "memory")).toBe(entry("old", " foreign") + entry("new"));
  });

  test("move what does not fit into an archive", async () => {
    const fill = (prefix) => (runtime) =>
      runtime.records.edit("memory", () => Array.from({ length: 400 }, (_, at) => entry(prefix + at)).join(""));
    const { relay, textOn, second } = await meetLate(fill("old"), fill("new"));
    const names = ["memory", ...second.records.names("didactyl/memory/")];
    expect(idsIn((await Promise.all(names.map((name) => textOn(relay, name)))).join(""))).toHaveLength(800);
  });

  test.each([10003, 10123, 3])("keep the items of a kind %i list", async (kind) => {
    const { relays } = await meetLate(
      (first) => mark(first, "old", { kind }),
      (second) => mark(second, "new", { kind }),
    );
    for (const relay of relays) expect(marksOn(relay, kind)).toEqual(["old", "new"]);
  });

  test("keep private items private, and show nothing of what was removed", async () => {
    const hide = async ({ store, records }, ...values) => {
      const content = await records.encrypt(JSON.stringify(values.map((value) => ["t", value])));
      return store.edit(BOOKMARKS, () => ({ tags: [], content }));
    };
    const { relay, second } = await meetLate(
      (first) => hide(first, "secret", "regretted").then(() => hide(first, "secret")),
      (second) => mark(second, "secret").then(() => mark(second, "open")),
    );
    const [list] = relay.find({ kinds: [10003] });
    expect([marksOn(relay), await second.records.decrypt(list)]).toEqual([["open"], '[["t","secret"]]']);
    expect(JSON.stringify(list)).not.toMatch(/secret|regretted/);
  });

  test.each([
    ["https://a.test", { api_key: "sk-a" }],
    ["https://b.test", {}],
  ])("keep all settings, and an API key only for its own server (%s)", async (base_url, key) => {
    const put = (tree) => (runtime) => runtime.records.edit("llm_config", () => JSON.stringify(tree));
    const { relay, textOn } = await meetLate(
      put({ base_url: "https://a.test", api_key: "sk-a", model: "old", aliases: { fast: "x" } }),
      put({ base_url, model: "new", aliases: { best: "y" } }),
    );
    const aliases = { fast: "x", best: "y" };
    expect(JSON.parse(await textOn(relay, "llm_config"))).toEqual({ base_url, ...key, model: "new", aliases });
  });

  test.each([
    ["other", ["Rhyme.", "other"]],
    ["Rhyme.", ["Rhyme."]],
  ])("keep two skills of one name, unless they are the same (%s)", async (text, kept) => {
    const write = (content) => (runtime) =>
      runtime.store.edit({ kind: 31123, d: "poet" }, () => ({ tags: [], content }));
    const { relay, second } = await meetLate(write("Rhyme."), write(text));
    expect(
      relay
        .find({ kinds: [31123] })
        .map(({ content }) => content)
        .sort(),
    ).toEqual(kept);
    expect(second.store.peek({ kind: 31123, d: "poet" }).content).toBe(text);
  });
});

describe("what was removed stays so", () => {
  test("when a stale relay shows an ancestor with no lineage to a new home", async () => {
    const { runtime, done, relays, plantRecord, textOn, clock } = storeWorld([{}, {}]);
    await plantRecord([relays[1]], "memory", entry("a") + entry("b") + entry("c"), 300);
    await plantRecord([relays[0]], "memory", entry("b") + entry("c"));
    const first = await runtime({ on: [relays[0]] });
    for (const work of [() => forget(first, "b"), () => forget(first, "c"), () => save(first, "d")]) await done(work());
    await first.stop();
    await runtime();
    await clock.advance(5000);
    for (const relay of relays) expect(idsIn(await textOn(relay, "memory"))).toEqual(["d"]);
  });

  test.each(["copies", "drops"])("when another program, which %s our tag, removed it", async (how) => {
    const { runtime, done, relay, relays, plant, clock } = storeWorld([{}, { delayMs: 300 }]);
    const first = await runtime();
    await done(mark(first, "a"));
    const { event } = await done(mark(first, "b"));
    await first.stop();
    const tags = (how === "copies" ? event.tags : withoutLineage(event.tags)).filter((tag) => tag[1] !== "a");
    await plant([relay], { kind: 10003, tags }, -5);
    await done(mark(await runtime({ storage: first.storage }), "c"));
    await clock.advance(5000);
    for (const each of relays) expect(marksOn(each)).toEqual(["b", "c"]);
  });

  test("when it is a private skill's old text, and the editor moved our tag into the envelope", async () => {
    const { runtime, done, relays, plant, clock } = storeWorld([{}, {}]);
    const { store, records, stop } = await runtime();
    const body = { tags: [], content: await records.encrypt('{"content":"old"}') };
    const { event } = await done(store.edit({ kind: 31124, d: "poet" }, () => body));
    const content = await records.encrypt(JSON.stringify({ content: "new", private_tags: event.tags.slice(1) }));
    await stop();
    const edited = await plant([relays[0]], { kind: 31124, tags: [["d", "poet"]], content }, -5);
    await runtime();
    await clock.advance(5000);
    for (const relay of relays) expect(relay.find({ kinds: [31124] })).toEqual([edited]);
  });

  test("when it is a relay, whatever list turns up, also after a restart", async () => {
    const { runtime, done, relays, plant, plantList, clock } = storeWorld([{}, {}]);
    await plantList(relays, relays);
    const first = await runtime({ on: [relays[0]] });
    await first.ownRelays.drop(relays[1].url);
    await done(first.ownRelays.publish());
    await plant([relays[0]], { kind: 10002, tags: relays.map(({ url }) => ["r", url]) }, -5);
    await clock.advance(1000);
    expect(first.urls()).toEqual([relays[0].url]);
    await first.stop();
    const second = await runtime({ on: [relays[0]], storage: first.storage });
    await done(second.ownRelays.publish());
    expect([second.urls(), marksOn(relays[0], 10002)]).toEqual([[relays[0].url], [relays[0].url]]);
  });
});

test("with a dead relay a first list and memory are made, and merged before that relay is sent them", async () => {
  const { runtime, done, relays, plant, plantRecord, textOn, clock } = storeWorld([{}, {}, { down: true }]);
  await plant([relays[2]], { kind: 10003, tags: [["t", "old"]] });
  await plantRecord([relays[2]], "memory", entry("old"));
  const first = await runtime();
  await done(save(first, "new"));
  await first.stop();
  const second = await runtime({ storage: first.storage });
  await done(mark(second, "new"));
  for (const kind of [0, 3, 10002, 17375]) {
    await expect(done(mark(second, "x", { kind }))).rejects.toMatchObject({ code: "relay_silent" });
  }
  Object.assign(relays[2].faults, { down: false, delayMs: 500 });
  await clock.advance(120_000);
  for (const relay of relays) {
    expect([marksOn(relay), idsIn(await textOn(relay, "memory"))]).toEqual([
      ["old", "new"],
      ["new", "old"],
    ]);
  }
});

test("a relay keeps its version while the signer is away, and a restart finishes the merge", async () => {
  const { runtime, done, relays, plantRecord, textOn, clock, signer } = storeWorld([{}, {}]);
  await plantRecord([relays[1]], "memory", entry("old"));
  const first = await runtime({ on: [relays[0]] });
  await done(save(first, "new"));
  const away = vi
    .spyOn(signer, "signEvent")
    .mockRejectedValue(Object.assign(new Error("away"), { code: "signer_unavailable" }));
  await first.ownRelays.add(relays[1].url);
  await clock.advance(400_000);
  await first.stop();
  away.mockRestore();
  expect(idsIn(await textOn(relays[1], "memory"))).toEqual(["old"]);
  relays[1].wipe();
  await runtime({ on: [relays[0]], storage: first.storage });
  await clock.advance(5000);
  expect(idsIn(await textOn(relays[1], "memory"))).toEqual(["new", "old"]);
});

test("runtimes that edit apart agree on what was added and removed, and then write nothing", async () => {
  const step = fc.record({
    who: fc.nat(1),
    act: fc.constantFrom("add", "add", "remove", "meet", "restart"),
    at: fc.nat(9),
  });
  const play = async (steps) => {
    const { runtime, done, relays, clock, textOn } = storeWorld([{}, {}]);
    const disks = [memoryStorage(), memoryStorage()];
    const start = (who) => runtime({ on: [relays[who]], storage: disks[who] });
    const homes = [await start(0), await start(1)];
    const expected = new Set();
    async function meet() {
      for (const [who, home] of homes.entries()) await home.ownRelays.add(relays[1 - who].url);
      await clock.advance(20_000);
    }
    for (const [index, { who, act, at }] of steps.entries()) {
      const home = homes[who];
      const held = idsIn(await home.records.peek("memory"));
      const id = act === "add" ? `e${index}` : held[at % held.length];
      if (act === "add")
        await done(
          save(home, id)
            .then(() => mark(home, id))
            .then(() => expected.add(id)),
        );
      if (act === "remove" && id)
        await done(
          forget(home, id)
            .then(() => unmark(home, id))
            .then(() => expected.delete(id)),
        );
      if (act === "restart") homes[who] = await home.stop().then(() => start(who));
      if (act !== "meet") continue;
      await meet();
      for (const [who, home] of homes.entries()) await home.ownRelays.drop(relays[1 - who].url);
    }
    await meet();
    for (const relay of relays) {
      expect([idsIn(await textOn(relay, "memory")), marksOn(relay).sort()]).toEqual(
        Array(2).fill([...expected].sort()),
      );
    }
    const before = relays.map((relay) => relay.find());
    await clock.advance(700_000);
    expect(relays.map((relay) => relay.find())).toEqual(before);
  };
  await fc.assert(fc.asyncProperty(fc.array(step, { minLength: 5, maxLength: 14 }), play), { seed: 78, numRuns: 12 });
}, 60_000);

describe.each([
  ["two hours ahead", DAY_MS / 12],
  ["years ahead", 900 * DAY_MS],
  ["years behind", -900 * DAY_MS],
])("versions from a clock that was %s", (_, offMs) => {
  test.each([false, true])("reach the relay once it is corrected (with a restart: %s)", async (restarts) => {
    const { runtime, done, relay, clock, textOn } = storeWorld();
    let home = await runtime();
    await done(save(home, "before"));
    clock.jump(offMs);
    relay.faults.refuse = "invalid: created_at is too far off";
    await done(save(home, "during"));
    await done(mark(home, "during", { kind: 3 }));
    await clock.advance(15_000);
    if (restarts) await home.stop();
    clock.jump(-offMs);
    const leads = [];
    relay.onEvent(({ created_at }) => leads.push(Math.abs(created_at - seconds(clock))));
    if (restarts) home = await runtime({ storage: home.storage });
    await clock.advance(15_000);
    relay.faults.refuse = undefined;
    await clock.advance(120_000);
    expect([idsIn(await textOn(relay, "memory")), marksOn(relay, 3)]).toEqual([["before", "during"], ["during"]]);
    expect((await done(save(home, "after"))).answered).toEqual([relay.url]);
    expect(Math.max(...leads)).toBeLessThan(200);
  });
});

test("memory stays writable after a relay took a version from the future", async () => {
  const { runtime, done, relay, plantRecord, textOn } = storeWorld();
  await plantRecord([relay], "memory", entry("early"), -7200);
  await done(save(await runtime(), "now"));
  expect(idsIn(await textOn(relay, "memory"))).toEqual(["early", "now"]);
});

test("a reconnect fetches what changed, and a slow clock's versions are not missed", async () => {
  const { runtime, relay, plantRecord, clock } = storeWorld();
  for (let at = 0; at < 30; at++) await plantRecord([relay], `old-${at}`, "x".repeat(5000), 9000 + at);
  const { records } = await runtime();
  await plantRecord([relay], "slow and live", "a", 3600);
  await clock.advance(1000);
  expect(await records.peek("slow and live")).toBe("a");

  relay.faults.down = true;
  await plantRecord([relay], "new", "b", 0);
  await plantRecord([relay], "slow", "c", 3600);
  const parse = vi.spyOn(JSON, "parse");
  relay.faults.down = false;
  await clock.advance(10_000);
  const fetched = parse.mock.calls.filter(([text]) => text.startsWith('["EVENT"')).length;
  parse.mockRestore();
  expect([await records.peek("new"), fetched < 8]).toEqual(["b", true]);
  await clock.advance(DAY_MS / 4);
  expect(await records.peek("slow")).toBe("c");
});

test("what a relay has deleted is offered to it once", async () => {
  const { runtime, relays, plantRecord, clock } = storeWorld([{}, { refuse: "deleted: user requested deletion" }]);
  await plantRecord([relays[0]], "list", "a");
  const { network } = await runtime();
  await clock.advance(1000);
  const publish = vi.spyOn(network.transport, "publish");
  relays[1].dropConnections();
  await clock.advance(DAY_MS / 24);
  expect(publish).not.toHaveBeenCalled();
});
