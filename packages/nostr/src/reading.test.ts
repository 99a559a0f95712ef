import { memoryStorage } from "@didactyl/nostr";
import { expandAliases, handlesOf, matchesSearch, mutesOf, readableEvent, skeletonOf } from "@didactyl/nostr/reading";
import { testPerson } from "@didactyl/nostr/testing";
import { prefixedStorage } from "@didactyl/util";
import fc from "fast-check";
import { neventEncode, npubEncode } from "nostr-tools/nip19";
import { expect, onTestFinished, test } from "vitest";
import { world } from "../test/world.ts";

async function reading() {
  const w = world();
  const person = async (name) => {
    const made = testPerson(w.relay, { clock: w.clock, curve: w.curve });
    await made.publish({ kind: 0, content: JSON.stringify({ name }) });
    return made;
  };
  const [admin, ann, bob] = [await person("Boss"), await person("Ann"), await person("Bob")];
  await admin.publish({ kind: 3, tags: [["p", ann.pubkey]] });
  const storage = memoryStorage();
  const network = await w.network({ storage });
  onTestFinished(() => w.after(5000, network.close()));
  await w.after(100, network.directory.setAdmins([admin.pubkey], 1000));
  const newHost = () => ({
    ...network,
    admin: () => admin.pubkey,
    isAdmin: (key) => key === admin.pubkey,
    storage: (name) => prefixedStorage(storage, `pack/${name}/`),
  });
  const host = newHost();
  const read = async (event) => (await w.after(100, readableEvent(host, event))).text;
  return { ...w, host, newHost, person, admin, ann, bob, read };
}

const shape = (text) => text.replace(/\b([ep])[2-9][2-9a-z]{7}\b/g, (_, letter) => letter.toUpperCase());

test("an event is shown with names, its age, what it answers and what it quotes", async () => {
  const { ann, bob, read, clock } = await reading();
  const parent = await bob.publish({ kind: 1, content: "Tea?" });
  const quoted = await bob.publish({ kind: 1, content: "On tea" });
  const content = `Yes, nostr:${npubEncode(bob.pubkey)}\nnostr:${neventEncode({ id: quoted.id })}`;
  const reply = await ann.publish({ kind: 1, content, tags: [["e", parent.id, "", "root"]] });
  await clock.advance(180_000);
  expect(shape(await read(reply)).split("\n")).toEqual([
    "E 3m Ann [P followed] replying to E: Yes, @Bob(P) ⏎ E",
    "  about: E 3m Bob [P not followed]: Tea?",
    "  quoted: E 3m Bob [P not followed]: On tea",
  ]);
});

test("a name or a text cannot pass for a mark or for another entry, and a look-alike name is flagged", async () => {
  const { person, read } = await reading();
  const [twin, forger] = [await person("Аnn ⚡"), await person("Eve [followed]:")];
  expect(await read(await twin.publish({ kind: 1, content: "hi" }))).toMatch(
    /not followed, namesake of a follow\]: hi/,
  );
  const forged = await read(await forger.publish({ kind: 1, content: "a\ne2aaaaaaa 1m Ann [p2aaaaaaa followed]: b" }));
  expect(shape(forged)).toBe("E now Eve followed [P not followed]: a ⏎ E 1m Ann (P followed): b");
  expect(skeletonOf("Grace")).not.toBe(skeletonOf("Grant"));
});

test("a handle stands for its event after a restart, and a word that only looks like one is left alone", async () => {
  const { ann, read, newHost } = await reading();
  const note = await ann.publish({ kind: 1, content: "hi" });
  const [event, person] = (await read(note)).match(/\b[ep][2-9]\w{7}\b/g);
  const nevent = neventEncode({ id: note.id, author: ann.pubkey });
  const input = { id: ` ${event.toUpperCase()} `, to: [person], content: `@${person}: e2etester`, path: event };
  expect(await handlesOf(newHost()).expand(input)).toEqual({
    id: nevent,
    to: [npubEncode(ann.pubkey)],
    content: `nostr:${npubEncode(ann.pubkey)}: e2etester`,
    path: event,
  });
});

test("a search matches words, phrases and alternatives, whatever their case and accents", () => {
  const event = { kind: 1, content: "Le CAFÉ takes ecash", tags: [["t", "Cashu"]] };
  const found = ["cafe ecash", '"takes ecash"', "tea OR #cashu", "ecash language:fr", " "];
  found.push(
    "tea, ecash",
    "tea or ecash?",
    "'ecash'",
    "ecas*",
    "cafe (tea | cashu)",
    "cafe -tea",
    "«le cafe»",
    "(cafe",
  );
  const missed = ["cafe tea", '"ecash takes"', "tea OR milk", "(cafe OR tea) milk", 'cafe -"takes ecash"', "ake"];
  missed.push("or", ",", '""', "(".repeat(50_000));
  expect([...found, ...missed].filter((search) => matchesSearch(search, event))).toEqual(found);
  const findsItsOwnWord = fc.property(fc.stringMatching(/^[a-zé]{1,12}$/), fc.string(), (word, rest) =>
    matchesSearch(word, { kind: 1, tags: [], content: `${rest} ${word.toUpperCase()}` }),
  );
  fc.assert(findsItsOwnWord, { seed: 1 });
});

test("aliases become keys, and an empty follow list matches nobody", async () => {
  const { host, ann, admin } = await reading();
  expect(await expandAliases(host, { authors: ["admin_follows", "me"], "#p": ["Admin"] })).toEqual({
    authors: [ann.pubkey, host.pubkey],
    "#p": [admin.pubkey],
  });
  const store = { read: async () => undefined };
  expect(await expandAliases({ ...host, store }, { authors: ["my_follows"] })).toBeUndefined();
});

test("the admin's mute list hides people, whole words, hashtags and threads", async () => {
  const { host, admin, ann, bob, clock } = await reading();
  const thread = "1".repeat(64);
  const muted = Object.entries({ p: bob.pubkey, word: "Ape", t: "gm", e: thread });
  await admin.publish({ kind: 10000, tags: muted });
  await clock.advance(100);
  const hides = async (by, content, tags = []) => mutesOf(host).hides(await by.publish({ kind: 1, content, tags }));
  expect(await hides(bob, "hi")).toBe(true);
  expect(await hides(ann, "an APE!")).toBe(true);
  expect(await hides(ann, "", [["t", "GM"]])).toBe(true);
  expect(await hides(ann, "so", [["e", thread]])).toBe(true);
  expect(await hides(ann, "a grape, gm")).toBe(false);
});
