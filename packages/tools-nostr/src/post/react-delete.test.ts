import { npubEncode } from "nostr-tools/nip19";
import { expect, test } from "vitest";
import { world } from "../../test/world.ts";

test("an event seen on its author's relay can be answered, and liked once, by its bare id", async () => {
  const w = await world();
  const ann = await w.remotePerson("wss://ann.example");
  await ann.publish({ kind: 30023, tags: [["d", "essay"]], content: "Words" });
  const [{ id }] = (await w.query({ authors: [ann.pubkey] })).events;
  expect((await w.post({ content: "Nice", reply_to: id })).event.kind).toBe(1111);
  const journal = new Map();
  await w.call("nostr_react", { event_id: id }, { journal });
  await w.clock.advance(5000);
  await w.call("nostr_react", { event_id: id }, { journal });
  const tags = [
    ["e", id, ann.relay.url, ann.pubkey],
    ["a", `30023:${ann.pubkey}:essay`, ann.relay.url, ann.pubkey],
    ["p", ann.pubkey, ann.relay.url],
    ["k", "30023"],
  ];
  expect(ann.relay.find({ kinds: [7] })).toMatchObject([{ content: "+", tags }]);
  expect(await w.action("nostr_react", { event_id: id, content: "👍🏽" })).toEqual({ effect: "send" });
  await expect(w.action("nostr_react", { event_id: id, content: "so true" })).rejects.toThrow("one emoji");
});

test("an article reaches the people that it mentions", async () => {
  const w = await world();
  const ann = await w.remotePerson("wss://ann.example");
  const { event_id } = await w.post({ kind: 30023, content: `Thanks, ${npubEncode(ann.pubkey)}` });
  expect(ann.relay.find({ kinds: [30023] })).toMatchObject([{ id: event_id }]);
});

test("deletes a note once, and says which in the question", async () => {
  const w = await world();
  const { event_id } = await w.post({ content: "Tpyo" });
  const args = { event_id, reason: "typo" };
  expect(await w.action("nostr_delete", args)).toEqual({ effect: "control" });
  const journal = new Map();
  await w.call("nostr_delete", args, { journal });
  await w.clock.advance(5000);
  expect(await w.call("nostr_delete", args, { journal })).toMatchObject({ success: true, deleted: event_id });
  expect(w.relay.find({ authors: [w.me.pubkey] })).toMatchObject([
    {
      kind: 5,
      content: "typo",
      tags: [
        ["e", event_id],
        ["k", "1"],
      ],
    },
  ]);
});

test("a deleted article is not spread from a relay that kept it, and its d can be used again", async () => {
  const w = await world();
  const { naddr, d, event } = await w.post({ kind: 30023, content: "# Draft" });
  expect(await w.call("nostr_delete", { event_id: naddr })).toMatchObject({ relays_published: 1 });
  expect(w.relay.find({ kinds: [30023] })).toEqual([]);
  const empty = w.relays.add("wss://new.example");
  const stale = w.relays.add("wss://stale.example");
  stale.put(event);
  w.transport.setRelays([w.relay.url, empty.url, stale.url]);
  const other = await w.me.publish({ kind: 30023, tags: [["d", "other"]] });
  await w.settle(w.store.read({ kind: 30023, d: "other" }));
  await w.settle(w.store.sync(1000));
  await w.clock.advance(1000);
  expect(empty.find({ kinds: [30023] })).toMatchObject([{ id: other.id }]);
  expect((await w.post({ kind: 30023, content: "# Again", d })).event.content).toBe("# Again");
});

test("deletes no record, wallet token or other person's note by its id", async () => {
  const w = await world();
  const { event: record } = await w.settle(
    w.store.edit({ kind: 30078, d: "memory" }, () => ({ tags: [], content: "x" })),
  );
  await expect(w.action("nostr_delete", { event_id: record.id })).rejects.toThrow("memory_forget");
  for (const { id } of [await w.me.publish({ kind: 7375 }), await w.admin.publish({ kind: 1 })]) {
    expect((await w.call("nostr_delete", { event_id: id })).error).toContain("Nothing was deleted");
  }
  expect(w.relay.find({ kinds: [5] })).toEqual([]);
});
