// Subscriptions to follow lists and to words.
import { relayPool } from "@didactyl/agent";
import { memoryStorage } from "@didactyl/nostr";
import { nostrTools } from "@didactyl/tools-nostr";
import { neventEncode, noteEncode, npubEncode } from "nostr-tools/nip19";
import { expect, test } from "vitest";
import { learn, MINUTE_MS, payloads, restart, use } from "./skilled.ts";
import { HOUR_MS, type World, world } from "./world.ts";

const on = (filter: object) => ({ trigger: "nostr-subscription", filter });
const FEED = { authors: ["admin_follows"] };
const contents = (w: World) => payloads(w).map((payload) => JSON.parse(payload).content);

async function publish(w: World, by: World["admin"], event: Parameters<World["admin"]["publish"]>[0] | string) {
  const published = await by.publish(typeof event === "string" ? { kind: 1, content: event } : event);
  await w.clock.advance(2000);
  return published;
}
const follow = (w: World, ...people: { pubkey: string }[]) =>
  publish(w, w.admin, { kind: 3, tags: people.map(({ pubkey }) => ["p", pubkey]) });

/** A transport that notes the filters for notes which it sends, and how many such requests are open. */
function watching(w: World) {
  const sent: { relay: string; filter: { authors?: string[]; search?: string; since: number; limit: number } }[] = [];
  const open = new Set<string>();
  class Noting extends w.network.WebSocket {
    constructor(private readonly relay: string) {
      super(relay);
    }
    override send(text: string) {
      const [type, id, filter] = JSON.parse(text);
      if (type === "CLOSE") open.delete(id);
      if (type === "REQ" && filter.kinds?.[0] === 1 && open.add(id)) sent.push({ relay: this.relay, filter });
      super.send(text);
    }
  }
  return { sent, open, transport: relayPool([w.relay.url], { WebSocket: Noting, clock: w.clock }) };
}

test("only a follow's note with the word fires, and the others use up no limit", async () => {
  const w = world(["Seen."]);
  const friend = w.person();
  const { sent, transport } = watching(w);
  await follow(w, friend, w.admin);
  await w.start({ transport, triggerLimits: { skill: { perHour: 1 }, sender: { perHour: 1 } } });
  await learn(w, "alert", on({ ...FEED, search: "Ecash" }));
  for (const content of ["tea", "coffee"]) await publish(w, friend, { kind: 1, content, tags: [["p", w.pubkey]] });
  await publish(w, w.person(), "a stranger on ecash");
  await publish(w, w.admin, "my own ecash");
  await publish(w, friend, { kind: 1, content: "ECASH, at last", tags: [["p", w.pubkey]] });
  expect(contents(w)).toEqual(["ECASH, at last"]);
  expect(w.agent.firings()).toMatchObject([{ status: "answered" }]);
  expect(JSON.parse(payloads(w)[0] ?? "").matched).toBe("Ecash");
  expect(JSON.stringify(sent)).not.toMatch(/ecash/i);
});

test("it follows the list, also through downtime, and never fires for what came before a follow", async () => {
  const w = world(["Seen."]);
  const [ann, bob, cy] = [w.person(), w.person(), w.person()];
  await follow(w, ann);
  await w.start();
  await learn(w, "feed", on(FEED));
  await publish(w, ann, "ann, followed");
  await publish(w, bob, "bob, not yet");
  await follow(w, bob);
  await publish(w, ann, "ann, no longer");
  await publish(w, bob, "bob, followed");
  await w.stop();
  await publish(w, bob, "bob, in downtime");
  await publish(w, cy, "cy, not yet");
  await follow(w, bob, cy);
  await publish(w, cy, "cy, in downtime");
  await restart(w);
  await w.stop();
  await follow(w, bob);
  await publish(w, cy, "cy, dropped in downtime");
  await restart(w);
  expect(contents(w).sort()).toEqual(["ann, followed", "bob, followed", "bob, in downtime", "cy, in downtime"]);
});

test("with no list or an empty one, relays are asked for nothing, and the skill says why", async () => {
  const w = world(["Seen."]);
  const friend = w.person();
  const { sent, open, transport } = watching(w);
  await w.start({ transport });
  expect(await learn(w, "feed", on(FEED))).toContain("I know of nobody whom the admin follows");
  await publish(w, friend, "unknown");
  expect([sent, w.agent.skills()[0]?.problems]).toEqual([[], [expect.stringContaining("waits for their follow list")]]);
  await follow(w, friend);
  await publish(w, friend, "followed");
  expect(w.agent.skills()[0]?.problems).toEqual([]);
  await follow(w);
  await publish(w, friend, "emptied");
  expect([contents(w), open.size]).toEqual([["followed"], 0]);
});

test("my_follows is the agent's own list, and adds to the authors that are named", async () => {
  const w = world(["Seen."]);
  const [friend, named] = [w.person(), w.person()];
  await w.start({ tools: [nostrTools()] });
  await learn(w, "feed", on({ authors: ["My_Follows", `nostr:${npubEncode(named.pubkey)}`] }));
  await publish(w, friend, "before");
  await publish(w, named, "named");
  w.relay.put(await w.signer.signEvent({ kind: 3, content: "", tags: [["p", friend.pubkey]], created_at: w.now() }));
  await w.clock.advance(2000);
  await publish(w, friend, "after");
  expect(contents(w)).toEqual(["named", "after"]);
});

test("three words and 1,000 follows take five small requests, and a reconnect fetches only what is recent", async () => {
  const w = world(["Seen."]);
  const [first, last] = [w.person(), w.person()];
  const others = Array.from({ length: 998 }, (_, n) => ({ pubkey: n.toString(16).padStart(64, "0") }));
  const { sent, open, transport } = watching(w);
  await follow(w, first, ...others, last);
  await w.start({ transport });
  await learn(w, "alert", { triggers: ["tea", "milk", "sugar"].map((search) => on({ ...FEED, search })) });
  await publish(w, first, "tea with milk");
  await w.clock.advance(2 * HOUR_MS);
  await publish(w, last, "sugar");
  expect([open.size, Math.max(...sent.map(({ filter }) => filter.authors?.length ?? 1e9))]).toEqual([5, 200]);
  w.relay.faults.down = true;
  await publish(w, last, "tea in an outage");
  w.relay.faults.down = false;
  await w.clock.advance(MINUTE_MS);
  expect(contents(w)).toEqual(["tea with milk", "sugar", "tea in an outage"]);
  const page = sent.findLast(({ filter }) => filter.limit > 1 && filter.authors?.includes(last.pubkey));
  expect(w.now() - (page?.filter.since ?? 0)).toBeLessThan(3700);
});

test("a follow is heard on a relay of their own, which is asked about nobody else", async () => {
  const w = world(["Seen."]);
  const [far, near] = [w.person(), w.person()];
  const theirs = w.network.add();
  const { sent, transport } = watching(w);
  await far.publish({ kind: 10002, tags: [["r", theirs.url]] });
  await follow(w, far, near);
  await w.start({ transport, tools: [nostrTools()] });
  await learn(w, "alert", on({ ...FEED, search: "ecash" }));
  await w.clock.advance(3000);
  theirs.put(await far.signer.signEvent({ kind: 1, content: "ecash afar", tags: [], created_at: w.now() }));
  await w.clock.advance(5000);
  expect(contents(w)).toEqual(["ecash afar"]);
  const asked = sent.filter(({ relay }) => relay === theirs.url).flatMap(({ filter }) => filter.authors);
  expect(new Set(asked)).toEqual(new Set([far.pubkey]));
});

test("follows are heard on their other relays when the one that they share is dead", async () => {
  const w = world(["Seen."]);
  const people = [1, 2, 3, 4].map(() => ({ ...w.person(), relay: w.network.add() }));
  for (const each of people)
    await each.publish({ kind: 10002, tags: ["wss://dead.example", each.relay.url].map((url) => ["r", url]) });
  await follow(w, ...people);
  await w.start({ tools: [nostrTools()] });
  await learn(w, "alert", on({ ...FEED, search: "ecash" }));
  await w.clock.advance(10_000);
  const [{ relay, signer }] = people;
  relay.put(await signer.signEvent({ kind: 1, content: "ecash afar", tags: [], created_at: w.now() }));
  await w.clock.advance(5000);
  expect(contents(w)).toEqual(["ecash afar"]);
});

test("what the admin has muted does not fire, then or later, unless the filter names its author", async () => {
  const w = world(["Seen."]);
  const [friend, bore] = [w.person(), w.person()];
  await follow(w, friend, bore);
  await w.start();
  await learn(w, "feed", on(FEED));
  await learn(w, "bot", on({ authors: [bore.pubkey], search: "alarm" }));
  const muted = [
    ["p", bore.pubkey],
    ["word", "election"],
  ];
  await publish(w, w.admin, { kind: 10000, tags: muted });
  await publish(w, bore, "dull");
  await publish(w, bore, "alarm");
  await publish(w, friend, "the Election");
  await publish(w, friend, "the weather");
  await publish(w, w.admin, { kind: 10000, tags: [] });
  await restart(w);
  expect(contents(w)).toEqual(["alarm", "the weather"]);
});

test("the model reads a firing with names, as foreign text, beside the event's own fields", async () => {
  const w = world(["Seen."]);
  const [ann, bob] = [w.person(), w.person()];
  await ann.publish({ kind: 0, content: '{"name":"Ann"}' });
  await bob.publish({ kind: 0, content: '{"name":"Bob"}' });
  await follow(w, ann);
  await w.start({ tools: [nostrTools()] });
  await learn(w, "feed", { ...on(FEED), content: "Consider {{message}}" });
  const { sig: _, ...note } = await publish(w, ann, `Ask nostr:${npubEncode(bob.pubkey)}`);
  const readable = expect.stringMatching(/Ann.*Ask.*Bob/s);
  const link = `nostr:${neventEncode({ id: note.id, author: ann.pubkey })}`;
  expect(payloads(w).map((each) => JSON.parse(each))).toEqual([
    { readable, link, ...JSON.parse(JSON.stringify(note)) },
  ]);
  expect(w.model.requests[0]?.messages[0]?.content).toContain("holds text by others");
  expect(w.model.requests[0]?.messages[0]?.content).not.toContain("Ann");
});

test("a runtime that stands by takes over for a note that would fire, and for no other", async () => {
  const w = world(["Seen."]);
  const [friend, late] = [w.person(), w.person()];
  await follow(w, friend);
  const sockets = new Set<{ close(): void }>();
  let isCut = false;
  class Cuttable extends w.network.WebSocket {
    constructor(url: string) {
      super(isCut ? "wss://nowhere.example" : url);
      sockets.add(this);
    }
  }
  await w.start({ role: "shared", transport: relayPool([w.relay.url], { WebSocket: Cuttable, clock: w.clock }) });
  await learn(w, "alert", on({ ...FEED, search: "ecash" }));
  const standby = await w.start({ role: "shared", storage: memoryStorage() });
  await w.clock.advance(5 * MINUTE_MS);
  isCut = true;
  for (const socket of sockets) socket.close();
  await publish(w, friend, "coffee");
  await publish(w, late, "early ecash");
  await follow(w, friend, late);
  await publish(w, w.admin, { kind: 10000, tags: [["word", "scam"]] });
  await publish(w, friend, "ecash scam");
  await w.clock.advance(5 * MINUTE_MS);
  expect(standby.status().role).toBe("standby");
  await publish(w, late, "late ecash");
  await w.clock.advance(5 * MINUTE_MS);
  expect([standby.status().role, contents(w)]).toEqual(["active", ["late ecash"]]);
});

test("a filter is taken as a query takes it, and a wrong one is explained", async () => {
  const w = world();
  await w.start();
  const id = "ab".repeat(32);
  const typed = { authors: "Admin_Follows", kinds: 1, t: ["#Nostr"], "#e": [noteEncode(id)], since: "24h", until: "" };
  await learn(w, "timed", on({ kinds: [1], until: 1_900_000_000_000 }));
  expect(w.agent.skills()[0]?.triggers[0]?.filter).toBe('{"kinds":[1],"until":1900000000}');
  await use(w, "skill_remove", { d: "timed", delete: true });
  await learn(w, "feed", on(typed));
  const stored = { authors: ["admin_follows"], kinds: [1], "#t": ["nostr"], "#e": [id] };
  expect(JSON.parse(w.agent.skills()[0]?.triggers[0]?.filter ?? "")).toEqual(stored);
  expect(await learn(w, "mentions", on({ "#p": ["me"] }))).toContain("With no kinds");
  const refusal = (filter: object) => use(w, "skill_create", { d: "x", content: "x", ...on(filter) });
  expect(await refusal({ authors: ["friends"] })).toContain("give an npub");
  expect(await refusal({ kinds: [1], authors: [] })).toContain("the list is empty");
  expect(await refusal({ search: " " })).toContain("every event");
  expect(await refusal({ search: "language:en" })).toContain("takes words");
  expect(await refusal({ kinds: [1], until: "Friday" })).toContain("ISO time");
});

test("a search of everyone's posts catches up on an hour, not on a day", async () => {
  const w = world(["Seen."]);
  const stranger = w.person();
  await w.start();
  await learn(w, "alert", on({ search: "ecash" }));
  for (const content of ["tea", "ecash, live"]) await publish(w, stranger, content);
  await w.stop();
  await publish(w, stranger, "ecash, long ago");
  await w.clock.advance(2 * HOUR_MS);
  await publish(w, stranger, "ecash, lately");
  await restart(w);
  expect(contents(w)).toEqual(["ecash, live", "ecash, lately"]);
});

test("a short word fires only where a word begins", async () => {
  const w = world(["Seen."]);
  const ann = w.person();
  await w.start();
  await learn(w, "alert", on({ search: "AI OR zap OR wallet OR 闪电" }));
  const firing = ["On #AI.", "Zapped!", "Meine Hardwarewallet", "用闪电网络"];
  for (const content of ["She said it again", ...firing]) await publish(w, ann, content);
  expect(contents(w)).toEqual(firing);
});

test("the handles that a firing shows name its note and its author in another skill's filter", async () => {
  const w = world(["Seen."]);
  const ann = w.person();
  await w.start({ tools: [nostrTools()] });
  await learn(w, "alert", on({ search: "ecash" }));
  const note = await publish(w, ann, "ecash");
  const [, event, person] = /^(\w+) .*\[(\w+)/.exec(JSON.parse(payloads(w)[0] ?? "").readable) ?? [];
  await learn(w, "more", { ...on({}), filter: JSON.stringify({ authors: [person], "#e": [event] }) });
  const stored = w.agent.skills().find(({ d }) => d === "more")?.triggers[0]?.filter;
  expect(JSON.parse(stored ?? "")).toEqual({ authors: [ann.pubkey], "#e": [note.id] });
});
