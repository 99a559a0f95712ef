import { describe, expect, test } from "vitest";
import { storeWorld } from "../../test/store.ts";

const listOn = (relay, kind = 10002) => relay.find({ kinds: [kind] })[0]?.tags.map(([, url]) => url);

describe.each(["stale", "empty"])("a fresh home whose only configured relay is %s", (condition) => {
  async function scene(faults, listOnLookup) {
    const world = storeWorld([{}, faults, {}]);
    const [given, real, lookup] = world.relays;
    if (condition === "stale") await world.plantRecord([given], "list", "stale", 200);
    await world.plantRecord([real], "list", "real");
    await world.plantList([listOnLookup ? lookup : given], [given, real]);
    const start = (options) => world.runtime({ on: [given], lookupRelays: [lookup.url], ...options });
    return { ...world, given, real, start };
  }

  test.each([false, true])("starts with the listed relay's state (list on a lookup relay: %s)", async (onLookup) => {
    const { start, clock, textOn, given } = await scene({ delayMs: 400 }, onLookup);
    expect(await (await start()).records.peek("list")).toBe("real");
    await clock.advance(2000);
    expect(await textOn(given, "list")).toBe("real");
  });

  test.each([false, true])("builds its very first write on it (list on a lookup relay: %s)", async (onLookup) => {
    const { start, done, textOn, real } = await scene({ delayMs: 2000 }, onLookup);
    await done((await start({ sync: false })).append("list", "new"));
    expect(await done(textOn(real, "list"))).toBe("real new");
  });

  test("starts without the listed relay if that is silent, and calls nothing absent until it is dropped", async () => {
    const { start, done, clock, real } = await scene({ silent: true });
    const began = clock.now();
    const { append, ownRelays } = await start();
    expect(clock.now() - began).toBeLessThan(4000);
    await expect(done(append("other", "new"))).rejects.toThrow(`/relays drop ${real.url}`);
    await ownRelays.drop(real.url);
    expect((await done(append("other", "new"))).changed).toBe(true);
  });
});

test("absent lists are published, also to the lookup relays and the admin's", async () => {
  const { runtime, done, relays, relay, person, clock } = storeWorld([{}, {}, {}]);
  const [, lookup, admins] = relays;
  await person.publish({ kind: 10002, tags: [["r", admins.url]] });
  const { network, ownRelays } = await runtime({ on: [relay], lookupRelays: [lookup.url] });
  await done(network.directory.setAdmins([person.pubkey], 3000));
  await done(ownRelays.publish());
  await clock.advance(1000);
  for (const each of relays) {
    const lists = each.find({ authors: [network.pubkey] }).map(({ kind, tags }) => `${kind} ${tags}`);
    expect(lists.sort()).toEqual([`10002 r,${relay.url}`, `10050 relay,${relay.url}`]);
  }
});

test("a relay leaves the list only when the owner drops it or takes it out of the config", async () => {
  const { runtime, done, relays, plantList, clock } = storeWorld([{}, {}, {}, {}]);
  const [a, b, c, d] = relays;
  await plantList(relays, [a, b, c]);
  const first = await runtime({ on: [a, b] });
  await done(first.ownRelays.publish());
  await first.stop();
  expect(listOn(a)).toEqual([a.url, b.url, c.url]);

  c.faults.down = true;
  const { ownRelays, urls } = await runtime({ on: [a], storage: first.storage });
  await done(ownRelays.publish());
  expect(listOn(a)).toEqual([a.url, c.url]);
  await ownRelays.add(`${d.url.toUpperCase()}/`);
  await ownRelays.drop(c.url);
  await ownRelays.drop(a.url);
  await done(ownRelays.publish());
  await clock.advance(1000);
  expect([urls(), listOn(d), listOn(d, 10050)]).toEqual([[d.url], [d.url], [d.url]]);
  await expect(ownRelays.drop(d.url)).rejects.toThrow("only relay");
  await expect(ownRelays.drop(b.url)).rejects.toThrow("not one of my relays");
});

test("the embedded relay is listed only until there is a public one, and stays in use", async () => {
  const { runtime, done, relay, add } = storeWorld();
  const embedded = add("ws://127.0.0.1:8484");
  const { ownRelays, urls } = await runtime({ on: [embedded] });
  await done(ownRelays.publish());
  expect(listOn(embedded)).toEqual([embedded.url]);
  await ownRelays.add(relay.url);
  await done(ownRelays.publish());
  expect([listOn(relay), listOn(relay, 10050), urls()]).toEqual([[relay.url], [relay.url], [embedded.url, relay.url]]);
});

test.each([{ silent: true }, { down: true }])("a new home edits its copy while a relay has %o", async (fault) => {
  const { runtime, done, relay, plantRecord, textOn, clock } = storeWorld([{}, fault]);
  await plantRecord([relay], "list", "a");
  const { append } = await runtime();
  await done(append("list", "b"));
  const began = clock.now();
  await done(append("list", "c"));
  expect(clock.now() - began).toBeLessThan(3000);
  expect(await textOn(relay, "list")).toBe("a b c");
});

test("a new home waits for a slow relay that it has never heard, even if two stale ones agree", async () => {
  const { runtime, done, relays, plantRecord, textOn } = storeWorld([{}, {}, { refuseRequests: "blocked: no" }]);
  await plantRecord(relays, "list", "stale", 200);
  await plantRecord([relays[2]], "list", "real");
  const { append } = await runtime();
  Object.assign(relays[2].faults, { refuseRequests: undefined, delayMs: 2000 });
  await done(append("list", "new"));
  expect(await textOn(relays[0], "list")).toBe("real new");
});
