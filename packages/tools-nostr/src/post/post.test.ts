import { parse } from "nostr-tools/nip10";
import { naddrEncode, neventEncode, noteEncode, npubEncode, nsecEncode } from "nostr-tools/nip19";
import { expect, test } from "vitest";
import { world } from "../../test/world.ts";

test("a resumed call sends the same event", async () => {
  const w = await world();
  const journal = new Map();
  const first = await w.post({ kind: 1, content: "a joke" }, { journal });
  expect(first).toMatchObject({ relays_published: 1, labels: [], event: { content: "a joke", tags: [] } });
  await w.clock.advance(5000);
  await w.post({ kind: 1, content: "a joke" }, { journal });
  expect(w.relay.find({ kinds: [1] })).toEqual([first.event]);
});

test("an outage queues the post, and a refusal fails it", async () => {
  const w = await world();
  w.relay.faults.down = true;
  const queued = await w.post({ content: "later" });
  expect(queued).toMatchObject({ success: true, relays_published: 0, queued: expect.stringContaining("Do not send") });
  w.relay.faults.down = false;
  await w.clock.advance(120_000);
  expect(w.relay.find({ ids: [queued.event_id] })).toHaveLength(1);

  const ann = await w.remotePerson("wss://ann.example");
  ann.relay.faults.refuse = "blocked: their words";
  w.relay.faults.refuse = `blocked: pay first${"!".repeat(500)}`;
  const { success, error } = await w.post({ content: `hi ${npubEncode(ann.pubkey)}` });
  expect(success).toBe(false);
  expect(error).toContain("pay first");
  expect(error).not.toMatch(/their words|ann\.example|!{100}/);
});

test("tags mentions and hashtags, but not inside code or links", async () => {
  const w = await world();
  const [npub, id] = [npubEncode(w.admin.pubkey), "ab".repeat(32)];
  const rest = `#Café #1 \`#no\` https://x.example/${npub}#no ${npub}@pay.example nostr:${noteEncode(id)}`;
  const { event } = await w.post({ content: `@${npub}, ${rest}` });
  expect(event.content).toBe(`nostr:${npub}, ${rest}`);
  expect(event.tags).toEqual([
    ["p", w.admin.pubkey],
    ["t", "café"],
    ["q", id, ""],
  ]);
});

test("a reply names root, parent and people, and reaches the parent's author", async () => {
  const w = await world();
  const ann = await w.remotePerson("wss://ann.example");
  const root = await w.admin.publish({ kind: 1, content: "root" });
  const parent = await ann.publish({
    kind: 1,
    content: "old style",
    tags: [
      ["e", root.id],
      ["p", root.pubkey],
    ],
  });
  const { event } = await w.post({ content: "yes", reply_to: neventEncode({ id: parent.id, author: ann.pubkey }) });
  expect(parse(event)).toMatchObject({
    root: { id: root.id },
    reply: { id: parent.id, author: ann.pubkey },
    profiles: [{ pubkey: root.pubkey }, { pubkey: ann.pubkey }],
  });
  expect(ann.relay.find({ ids: [event.id] })).toHaveLength(1);
  const byTag = await w.post({ content: "top", tags: [["e", noteEncode(root.id)]] });
  expect(byTag.event.tags).toEqual([
    ["e", root.id, w.relay.url, "root", root.pubkey],
    ["p", root.pubkey],
  ]);
});

test("a reply to an article, or to a comment on it, is a NIP-22 comment", async () => {
  const w = await world();
  const { id, pubkey } = await w.admin.publish({ kind: 30023, content: "text", tags: [["d", "x"]] });
  const [address, url] = [`30023:${pubkey}:x`, w.relay.url];
  const scope = [
    ["A", address, url],
    ["K", "30023"],
    ["P", pubkey],
  ];
  const top = (await w.post({ content: "1", reply_to: naddrEncode({ kind: 30023, pubkey, identifier: "x" }) })).event;
  expect(top).toMatchObject({
    kind: 1111,
    tags: [...scope, ["a", address, url], ["e", id, url, pubkey], ["k", "30023"], ["p", pubkey]],
  });
  const nested = (await w.post({ content: "2", reply_to: top.id })).event;
  expect(nested.tags).toEqual([...scope, ["e", top.id, url, top.pubkey], ["k", "1111"], ["p", top.pubkey]]);
});

test("reposts a note, but never a DM", async () => {
  const w = await world();
  const note = await w.admin.publish({ kind: 1, content: "good" });
  const { event } = await w.post({ kind: 6, content: "", reply_to: note.id });
  expect(JSON.parse(event.content)).toMatchObject({ id: note.id, sig: note.sig });
  const dm = await w.admin.send(w.me.pubkey, "secret", "nip04");
  expect((await w.post({ kind: 6, content: "", reply_to: dm.id })).error).toContain("no public event");
});

test("an article is replaced only by its d, and an edit keeps its other tags", async () => {
  const w = await world();
  const journal = new Map();
  const args = { kind: 30023, content: "# Weekly notes\n#old", tags: [["image", "https://x.example/a.png"]] };
  const first = await w.post(args, { journal });
  journal.delete("version");
  expect(await w.post(args, { journal })).toMatchObject({ event_id: first.event_id, relays_published: 1 });
  await w.post(args);
  await w.clock.advance(9000);
  const { event } = await w.post({ kind: 30023, d: first.d, content: "#new" });
  expect(w.relay.find({ kinds: [30023] })).toHaveLength(2);
  expect(Object.fromEntries(event.tags)).toEqual({
    ...Object.fromEntries(first.event.tags),
    title: "Weekly notes",
    t: "new",
  });
  expect(event.tags).not.toContainEqual(["t", "old"]);
});

test("content is a send, other kinds are control, and bad posts are refused before anyone is asked", async () => {
  const w = await world();
  const action = (args) => w.action("nostr_post", { content: "x", ...args });
  expect(await action({ kind: 30023 })).toEqual({ effect: "send" });
  expect(await action({ kind: 1984 })).toEqual({ effect: "control" });
  for (const [args, message] of [
    [{ kind: 4 }, "nostr_dm_send_nip17"],
    [{ kind: 5 }, "nostr_delete"],
    [{ kind: 3 }, "nostr_follow"],
    [{ kind: 30078 }, "memory_save"],
    [{ kind: 22242 }, "login token"],
    [{ kind: 7375 }, "cashu_wallet"],
    [{ content: " " }, "empty"],
    [{ content: "x".repeat(70_000) }, "in parts"],
    [{ content: npubEncode(w.me.pubkey).slice(0, -1) }, "typo"],
    [{ title: nsecEncode(new Uint8Array(32).fill(7)) }, "secret key"],
    [{ reply_to: npubEncode(w.me.pubkey) }, "names a person"],
  ]) {
    await expect(action(args)).rejects.toThrow(message);
  }
});
