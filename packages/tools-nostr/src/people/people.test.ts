import { withoutLineage } from "@didactyl/nostr";
import { npubEncode } from "nostr-tools/nip19";
import { expect, test } from "vitest";
import { world } from "../../test/world.ts";

const keyNumber = (n) => n.toString(16).padStart(64, "0");

test("following appends once, and keeps petnames, other tags and the content", async () => {
  const w = await world();
  const tags = [
    ["p", keyNumber(1), "wss://a.example", "ann"],
    ["t", "art"],
  ];
  await w.me.publish({ kind: 3, tags, content: "{}" });
  const stored = () => w.relay.find({ kinds: [3], authors: [w.me.pubkey] })[0];
  const pubkey = `nostr:${npubEncode(w.admin.pubkey)}`;
  expect(await w.action("nostr_follow", { pubkey })).toEqual({ effect: "send" });
  expect(await w.call("nostr_follow", { pubkey })).toMatchObject({ changed: true, follows: 2, relays_published: 1 });
  expect(await w.call("nostr_follow", { pubkey })).toMatchObject({ changed: false });
  expect([withoutLineage(stored().tags), stored().content]).toEqual([[...tags, ["p", w.admin.pubkey]], "{}"]);
  await w.call("nostr_follow", { pubkey, remove: true });
  expect(withoutLineage(stored().tags)).toEqual(tags);
});

test("a silent relay is not taken for an empty follow list", async () => {
  const w = await world();
  w.relay.faults.down = true;
  expect((await w.call("nostr_follow", { pubkey: "admin" })).error).toContain("has not answered");
});

test("a profile edit keeps what it was not given, and marks a bot", async () => {
  const w = await world();
  const tags = [["i", "github:bot", "proof"]];
  await w.me.publish({ kind: 0, tags, content: '{"name":"Old","about":"Hi","website":"x","mood":{"a":1}}' });
  await w.call("nostr_profile", { name: "New", about: "", remove: ["website"] });
  const [event] = w.relay.find({ kinds: [0] });
  expect(JSON.parse(event.content)).toEqual({ name: "New", about: "Hi", mood: { a: 1 }, bot: true });
  expect(event.tags).toEqual(tags);
  expect(await w.call("nostr_profile", { name: "New" })).toMatchObject({ changed: false });
  expect(await w.call("nostr_profile")).toMatchObject({ profile: { name: "New" } });
  const effects = [{}, { name: "A" }, { lud16: "a@b.example" }, { remove: ["nip05"] }].map(
    async (args) => (await w.action("nostr_profile", args)).effect,
  );
  expect(await Promise.all(effects)).toEqual(["none", "send", "control", "control"]);
});

test.each(["{name:", "[1]", "null"])("the profile %s is never overwritten", async (content) => {
  const w = await world();
  await w.me.publish({ kind: 0, content });
  expect((await w.call("nostr_profile", { name: "New" })).error).toContain("left as it is");
  expect(w.relay.find({ kinds: [0] })).toMatchObject([{ content }]);
});

test("admin_context stays small and unlabelled for 1,000 follows and long notes", async () => {
  const w = await world();
  await w.admin.publish({ kind: 0, content: '{"name":"Boss"}' });
  await w.admin.publish({ kind: 10002, tags: [["r", w.relay.url]] });
  await w.admin.publish({ kind: 3, tags: Array.from({ length: 1000 }, (_, n) => ["p", keyNumber(n + 1)]) });
  for (let n = 0; n < 6; n++) await w.admin.publish({ kind: 1, content: `${n}`.repeat(5000), created_at: w.now - n });
  await w.clock.advance(1000);
  const result = await w.call("admin_context");
  expect(result).toMatchObject({ profile: { name: "Boss" }, relays: { write: [w.relay.url] }, labels: [] });
  expect(result.follows.count).toBe(1000);
  expect(result.notes.map(({ content }) => content[0])).toEqual(["0", "1", "2", "3", "4"]);
  expect(result.bytes).toBeLessThan(5500);
});
