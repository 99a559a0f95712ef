import { nprofileEncode, npubEncode, nsecEncode } from "nostr-tools/nip19";
import { expect, test, vi } from "vitest";
import { world } from "../test/world.ts";

test("the four Nostr tools that every request carries stay small", async () => {
  const coreSpecs = (await world()).coreSpecs.filter(({ name }) => name.startsWith("nostr_"));
  expect(coreSpecs.map(({ name }) => name)).toEqual([
    "nostr_post",
    "nostr_query",
    "nostr_profile_get",
    "nostr_dm_send_nip17",
  ]);
  expect(JSON.stringify(coreSpecs.map((spec) => ({ type: "function", function: spec }))).length).toBeLessThan(2300);
});

test("tells the agent its own key", async () => {
  const w = await world();
  expect(await w.call("my_pubkey")).toMatchObject({ pubkey: w.me.pubkey, labels: [] });
  expect(await w.call("my_npub")).toMatchObject({ npub: npubEncode(w.me.pubkey) });
});

test.each([
  ["nostr_dm", "nip17"],
  ["nostr_dm_send", "nip04"],
])("%s reaches the admin once, even if resumed", async (name, protocol) => {
  const w = await world();
  const args = { recipient: "admin", message: "hello" };
  expect(await w.action(name, args)).toEqual({ effect: "send", recipients: [w.admin.pubkey] });
  const journal = new Map();
  const { event_id } = await w.call(name, args, { journal });
  await w.clock.advance(5000);
  expect(await w.call(name, args, { journal })).toMatchObject({ event_id, relays_published: 1 });
  expect(w.relay.find({ "#p": [w.admin.pubkey] })).toHaveLength(1);
  await vi.waitFor(() => expect(w.admin.inbox).toMatchObject([{ id: event_id, text: "hello", protocol }]));
  await expect(w.action(name, { ...args, message: nsecEncode(new Uint8Array(32).fill(7)) })).rejects.toThrow(
    "secret key",
  );
});

test("a profile is foreign unless it is the admin's or our own", async () => {
  const w = await world();
  const ann = await w.remotePerson("wss://ann.example");
  await ann.publish({ kind: 0, content: '{"name":"Ann","about":7}' });
  await w.admin.publish({ kind: 0, content: '{"name":"Boss"}' });
  const get = (pubkey) => w.call("nostr_profile_get", { pubkey });
  expect(await get(` nostr:${npubEncode(ann.pubkey)}`)).toMatchObject({
    profile: { name: "Ann" },
    labels: ["foreign"],
  });
  expect(await get("admin")).toMatchObject({ profile: { name: "Boss" }, labels: [] });
  expect(await get("me")).toMatchObject({ success: true, profile: null });
  w.relay.faults.down = true;
  expect(await get("me")).toMatchObject({ success: false, error: expect.stringContaining("No relay answered") });
});

test("a hint at an unknown relay is shown to the gate as it was written, and then followed", async () => {
  const w = await world();
  const ann = w.person(w.relays.add("wss://far.example"));
  await ann.publish({ kind: 0, content: '{"name":"Ann"}' });
  const [far, home] = ["wss://far.example", w.relay.url].map(
    (url) => `nostr:${nprofileEncode({ pubkey: ann.pubkey, relays: [url] })}`,
  );
  expect(await w.action("nostr_profile_get", { pubkey: far })).toEqual({ effect: "fetch", reaches: [far] });
  expect(await w.action("nostr_query", { filter: { authors: [far] } })).toEqual({ effect: "fetch", reaches: [far] });
  expect(await w.action("nostr_profile_get", { pubkey: home })).toEqual({ effect: "none" });
  expect((await w.call("nostr_profile_get", { pubkey: far })).profile).toEqual({ name: "Ann" });
});
