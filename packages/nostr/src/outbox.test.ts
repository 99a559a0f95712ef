import { composeMessage, memoryStorage, seconds } from "@didactyl/nostr";
import { testPerson } from "@didactyl/nostr/testing";
import { describe, expect, test } from "vitest";
import { world } from "../test/world.ts";

const own = (...events) => [{ events, route: { to: "own" } }];
const QUESTION = { id: "a".repeat(64), createdAt: 0 };

async function send(network, draft) {
  const { parcels } = await composeMessage(network, { text: "hello", protocol: "nip17", ...draft });
  return (await network.outbox.add(parcels)).report();
}

describe("the outbox", () => {
  test("keeps an event across restarts until a relay takes it, and then forgets it", async () => {
    const { relay, network, note, clock, after } = world([{ down: true }]);
    const storage = memoryStorage();
    const event = await note();
    const first = await network({ storage });
    expect(await (await first.outbox.add(own(event))).report()).toMatchObject({ answered: [] });
    await after(3000, first.close());
    await after(3000, (await network({ storage })).close());
    const third = await network({ storage });
    await clock.advance(3_600_000);
    expect(third.outbox.unsent()).toBe(1);
    relay.faults.down = false;
    await clock.advance(30_000);
    expect([relay.find(), third.outbox.unsent(), await storage.list("outbox/")]).toEqual([[event], 0, []]);
  });

  test("gives up on a relay at its write limit, for what another has had for a day", async () => {
    const { relays, network, note, clock, after } = world([{}, { writeLimit: { perMinute: 1 } }]);
    const storage = memoryStorage();
    const first = await network({ storage });
    for (let n = 0; n < 30; n++) await first.outbox.add(own(await note(`No. ${n}`)));
    await clock.advance(5000);
    await after(3000, first.close());
    expect((await storage.list("outbox/")).length).toBeGreaterThan(25);
    await clock.advance(25 * 3_600_000);
    await network({ storage });
    await clock.advance(60_000);
    expect(relays[0].find()).toHaveLength(30);
    expect(await storage.list("outbox/")).toEqual([]);
  });

  test("after a restart, reaches another's relay while ours are down, and sends nothing that has expired", async () => {
    const { add, network, note, clock, after } = world([{ down: true }]);
    const theirs = add(undefined, { down: true });
    const storage = memoryStorage();
    const route = { to: "relays", urls: [theirs.url] };
    const [kept, stale] = [await note("kept"), await note("stale")];
    const first = await network({ storage });
    await first.outbox.add([
      { events: [kept], route },
      { events: [stale], route, expires: seconds(clock) + 10 },
    ]);
    await after(60_000, first.close());
    theirs.faults.down = false;
    await network({ storage });
    await clock.advance(5000);
    expect(theirs.find()).toEqual([kept]);
  });

  test("brings a relay that was busy up to date, in order", async () => {
    const { relays, network, note, clock } = world([{}, { refuse: "rate-limited: wait" }]);
    const order = [];
    relays[1].onEvent(({ content }) => order.push(content));
    const { report } = await (await network()).outbox.add(own(await note("1"), await note("2"), await note("3")));
    expect((await report()).answered).toEqual([relays[0].url]);
    relays[1].faults.refuse = undefined;
    await clock.advance(15_000);
    expect(order).toEqual(["1", "2", "3"]);
  });

  test("gives up a post that is refused for good, but not an answer", async () => {
    const { relay, network, note, clock, person } = world([{ refuse: "blocked: no" }]);
    const running = await network();
    await running.outbox.add(own(await note()));
    await send(running, { to: person.pubkey, protocol: "nip04", replyTo: QUESTION });
    await clock.advance(60_000);
    expect(running.warnings).toEqual(["event_refused", "event_refused"]);
    relay.faults.refuse = undefined;
    await clock.advance(600_000);
    expect(relay.find().map(({ kind }) => kind)).toEqual([4]);
  });

  test("keeps a post that was reported as queued for a day, although it is then refused for good", async () => {
    const { relay, network, note, clock } = world([{ refuse: "rate-limited: wait" }]);
    const { outbox } = await network();
    await (await outbox.add(own(await note()))).report();
    relay.faults.refuse = "blocked: no";
    await clock.advance(23 * 3_600_000);
    expect(outbox.unsent()).toBe(1);
    await clock.advance(2 * 3_600_000);
    expect(outbox.unsent()).toBe(0);
  });

  test("names a damaged row and leaves it", async () => {
    const storage = memoryStorage();
    await storage.write({ "outbox/x": "{" });
    await expect(world().network({ storage })).rejects.toMatchObject({ code: "damaged_storage" });
    expect(await storage.get("outbox/x")).toBe("{");
  });
});

describe("routes", () => {
  const count = (relay, kind, pubkey) => relay.find({ kinds: [kind], "#p": [pubkey] }).length;

  test("a wrap goes to the 10050 relays alone, and our own copy to ours", async () => {
    const { relay, add, network, person, clock } = world();
    const [inbox, later] = [add(), add()];
    await person.publish({ kind: 10050, tags: [["relay", `${inbox.url}/`]] });
    const running = await network();
    await send(running, { to: person.pubkey });
    await clock.advance(0);
    const wraps = (pubkey) => [relay, inbox, later].map((each) => count(each, 1059, pubkey));
    expect([wraps(person.pubkey), wraps(running.pubkey)]).toEqual([
      [0, 1, 0],
      [1, 0, 0],
    ]);
  });

  test("without a list a wrap goes to ours, and a list dated in the future is no list", async () => {
    const { relay, add, network, person, clock } = world();
    await person.publish({ kind: 10050, created_at: seconds(clock) + 86_400, tags: [["relay", add().url]] });
    expect((await send(await network(), { to: person.pubkey })).answered).toEqual([relay.url]);
  });

  test("a kind 4 goes to ours and to the read relays", async () => {
    const { relay, add, network, person } = world();
    const [read, write, both] = [add(), add(), add()];
    const tags = [
      ["r", read.url, "read"],
      ["r", write.url, "write"],
      ["r", both.url],
      ["r", "not a relay"],
    ];
    await person.publish({ kind: 10002, tags });
    await send(await network(), { to: person.pubkey, protocol: "nip04" });
    expect([relay, read, write, both].map((each) => count(each, 4, person.pubkey))).toEqual([1, 1, 0, 1]);
  });

  test("a list on a lookup relay is found as soon as that relay is back", async () => {
    const { add, network, clock, curve } = world();
    const [lookup, inbox] = [add(undefined, { down: true }), add()];
    const person = testPerson(lookup, { clock, curve });
    await person.publish({ kind: 10050, tags: [["relay", inbox.url]] });
    const running = await network({ lookupRelays: [lookup.url] });
    await send(running, { to: person.pubkey });
    lookup.faults.down = false;
    await clock.advance(15_000);
    expect((await send(running, { to: person.pubkey })).answered).toEqual([inbox.url]);
  });

  test("a relay at a private address is used only if an admin's list names it", async () => {
    const { add, network, person, dials, after } = world();
    const home = add("ws://relay.lan");
    await person.publish({ kind: 10050, tags: [["relay", home.url]] });
    const running = await network();
    expect((await send(running, { to: person.pubkey })).failed[0].reason).toContain("private address");
    expect(dials.map(({ url }) => url)).not.toContain(home.url);
    await after(0, running.directory.setAdmins([person.pubkey], 1000));
    expect((await send(running, { to: person.pubkey })).answered).toEqual([home.url]);
  });

  test("an answer that is stuck follows the admin to a new inbox", async () => {
    const { add, network, person, clock, after } = world();
    const next = add();
    await person.publish({ kind: 10050, created_at: 1, tags: [["relay", "wss://gone.example"]] });
    const running = await network();
    await after(0, running.directory.setAdmins([person.pubkey], 1000));
    await send(running, { to: person.pubkey, replyTo: QUESTION });
    await person.publish({ kind: 10050, tags: [["relay", next.url]] });
    await clock.advance(0);
    expect(count(next, 1059, person.pubkey)).toBe(1);
  });
});
