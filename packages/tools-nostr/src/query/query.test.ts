import fc from "fast-check";
import { noteEncode } from "nostr-tools/nip19";
import { expect, test, vi } from "vitest";
import { world } from "../../test/world.ts";

const texts = ({ events }) => events.map(({ content }) => content);

test("only what the admin or the agent wrote is free of the foreign label", async () => {
  const w = await world();
  const theirs = await w.person().publish({ kind: 1, content: "theirs" });
  await w.admin.publish({ kind: 1, content: "mine" });
  expect(await w.query({ authors: "admin" })).toMatchObject({ events: [{ content: "mine" }], labels: [] });
  expect(await w.query({ ids: [noteEncode(theirs.id)] })).toMatchObject({
    events: [{ content: "theirs" }],
    labels: ["foreign"],
  });
  await w.admin.publish({ kind: 6, content: JSON.stringify(theirs), tags: [["e", theirs.id]] });
  expect(await w.query({ authors: ["admin"], kinds: 6 })).toMatchObject({
    events: [{ repost_of: { content: "theirs" } }],
    labels: ["foreign"],
  });
  await w.me.publish({ kind: 6, content: JSON.stringify({ ...theirs, content: "forged" }), tags: [["e", theirs.id]] });
  expect((await w.query({ authors: ["me"] })).events).toMatchObject([{ repost_of: theirs.id }]);
});

test("never shows DMs, records, skills or the wallet", async () => {
  const w = await world();
  const kinds = [1, 4, 1059, 30078, 31123, 31124, 10123, 17375, 7375];
  const events = await Promise.all(kinds.map((kind) => w.me.publish({ kind, content: `${kind}` })));
  expect(texts(await w.query({ kinds }))).toEqual(["1"]);
  expect(texts(await w.query({ ids: events.map(({ id }) => id) }))).toEqual(["1"]);
});

test("silence and an empty follow list are errors, not empty results", async () => {
  const w = await world();
  expect(await w.query({})).toMatchObject({ success: true, events: [] });
  expect((await w.query({ authors: ["my_follows"] })).error).toContain("follow nobody");
  expect((await w.query({ authors: ["admin_follows"] })).error).toContain("follow list");
  await expect(w.query({ author: "me" })).rejects.toThrow('no "author"');
  w.relay.faults.silent = true;
  expect(await w.query({})).toMatchObject({ success: false, error: expect.stringContaining("No relay answered") });
});

test("asks an author's own relay, and sends it none of the model's words", async () => {
  const w = await world();
  const ann = await w.remotePerson("wss://ann.example");
  await ann.publish({ kind: 1, content: "Green tea", tags: [["t", "drink"]] });
  await ann.publish({ kind: 1, content: "Coffee", tags: [["t", "drink"]] });
  const send = vi.spyOn(w.relays.WebSocket.prototype, "send");
  expect(texts(await w.query({ authors: [ann.pubkey], search: "green", "#t": "#Drink" }))).toEqual(["Green tea"]);
  const told = send.mock.contexts.filter((_, at) => /green|drink/.test(send.mock.calls[at][0]));
  expect([...new Set(told.map(({ url }) => url))]).toEqual([w.relay.url]);
  ann.relay.faults.down = true;
  expect(await w.query({ authors: [ann.pubkey] })).toMatchObject({
    events: [],
    incomplete: expect.stringContaining("did not answer"),
  });
});

test("reads times as people write them, in the agent's time zone", async () => {
  const w = await world();
  for (const hours of [1, 12.5, 14, 40])
    await w.admin.publish({ kind: 1, content: `${hours}`, created_at: w.now - hours * 3600 });
  await w.admin.publish({ kind: 1, content: "future", created_at: w.now + 86_400 });
  for (const [since, count] of [
    ["2h", 1],
    ["today", 2],
    ["2026-01-01", 2],
    ["2026-01-01T00:00Z", 1],
    ["1 day ago", 3],
    ["Yesterday", 3],
    [w.now - 7200, 1],
    [(w.now - 7200) * 1000, 1],
    [0, 4],
  ]) {
    expect((await w.query({ since })).events, `${since}`).toHaveLength(count);
  }
  for (const since of ["soon", 24, "2026-02-30"]) await expect(w.query({ since })).rejects.toThrow('"24h"');
});

test("a feed of 1,000 follows comes in one call, with names, within any cap", async () => {
  const w = await world();
  const keys = Array.from({ length: 1000 }, (_, at) => at.toString(16).padStart(64, "0"));
  const ann = await w.remotePerson("wss://ann.example");
  keys[999] = ann.pubkey;
  w.relay.put(await ann.publish({ kind: 0, content: '{"name":"Ann"}' }));
  await ann.publish({ kind: 1, content: "from afar" });
  for (let at = 0; at < 1000; at += 100) {
    const author = w.person();
    keys[at] = author.pubkey;
    for (let n = 1; n <= 5; n++)
      await author.publish({ kind: 1, content: '🌱"'.repeat(900), created_at: w.now - at - n });
  }
  await w.person().publish({ kind: 1, content: "not followed" });
  await w.admin.publish({ kind: 3, tags: keys.map((key) => ["p", key]) });
  await w.clock.advance(100);
  const send = vi.spyOn(w.relays.WebSocket.prototype, "send");
  const feed = (maxOutputBytes) => w.query({ authors: ["admin_follows"], since: "24h" }, { maxOutputBytes });
  const { events } = await feed(65_536);
  expect(events).toHaveLength(51);
  expect(events[0]).toMatchObject({ name: "Ann", content: "from afar" });
  expect(Math.max(...send.mock.calls.map(([frame]) => frame.length))).toBeLessThan(16_384);
  const fits = fc.asyncProperty(fc.integer({ min: 1000, max: 65_536 }), async (cap) => {
    const result = await feed(cap);
    expect(result.bytes).toBeLessThanOrEqual(cap);
    expect(result.events[0].content).toBe("from afar");
    expect("more" in result).toBe(result.events.length < 51);
  });
  await fc.assert(fits, { seed: 1, numRuns: 6 });
});
