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

  test("starts without the listed relay if that is silent, and writes only once it is heard or dropped", async () => {
    const { start, done, clock, real } = await scene({ silent: true });
    const began = clock.now();
    const { append, ownRelays } = await start();
    expect(clock.now() - began).toBeLessThan(4000);
    await expect(done(append("list", "new"))).rejects.toThrow(`/relays drop ${real.url}`);
    await ownRelays.drop(real.url);
    expect((await done(append("list", "new"))).changed).toBe(true);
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
