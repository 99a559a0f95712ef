import { naddrEncode } from "nostr-tools/nip19";
import { expect, test } from "vitest";
import { handlesIn, shapes, social } from "../../test/social.ts";

const texts = ({ thread }) => thread.map((entry) => entry.split(": ").at(-1));
const e = (event, marker = "") => ["e", event.id, "", marker];

test("one call gives the whole thread from any post of it, however its replies are tagged", async () => {
  const w = await social();
  const [ann, bob, bore] = [await w.named("Ann"), await w.named("Bob"), await w.named("Bore")];
  await w.adminList(10000, [["p", bore.pubkey]]);
  const inbox = w.relays.add("wss://ann.example");
  await ann.publish({ kind: 10002, tags: [["r", inbox.url, "read"]] });
  const root = await ann.note("root", 900);
  const marked = await bob.note("marked", 800, [e(root, "root")]);
  await (await w.named("Far", {}, inbox)).note("in her inbox", 700, [e(root, "root")]);
  const positional = await ann.note("positional", 600, [e(root), e(marked)]);
  const parentOnly = await bob.note("parent only", 500, [e(positional)]);
  await bob.note("orphan", 400, [e(root, "root"), e({ id: "1".repeat(64) }, "reply")]);
  await bob.note("only a mention", 300, [e(root, "mention")]);
  await bore.note("dull", 200, [e(root, "root")]);
  const like = await bob.note("+", 100, [e(marked)], 7);
  for (const { id } of [root, parentOnly, like]) {
    const result = await w.call("nostr_thread", { event_id: id });
    expect(texts(result)).toEqual(["root", "marked", "positional", "parent only", "in her inbox", "orphan"]);
    expect(result.left_out).toBe("1 post that others answer could not be found. The admin's mute list hid 1 post.");
    expect(handlesIn(result.thread[3]).at(-1)).toBe(handlesIn(result.thread[2])[0]);
  }
  expect((await w.call("nostr_thread", { event_id: "2".repeat(64) })).error).toContain("No public event");
});

test("an article's thread has its comments", async () => {
  const w = await social();
  const [ann, bob] = [await w.named("Ann"), await w.named("Bob")];
  await ann.note("Body", 900, Object.entries({ d: "tea", title: "Tea" }), 30023);
  const address = `30023:${ann.pubkey}:tea`;
  const first = await bob.note("Why?", 600, Object.entries({ A: address, a: address }), 1111);
  const second = await ann.note("Because.", 300, Object.entries({ A: address, e: first.id }), 1111);
  for (const event_id of [naddrEncode({ kind: 30023, pubkey: ann.pubkey, identifier: "tea" }), second.id]) {
    expect(shapes((await w.call("nostr_thread", { event_id })).thread)).toEqual([
      "E 15m Ann [P not followed] wrote an article: Tea ⏎ Body",
      "E 10m Bob [P not followed] replying to E: Why?",
      "E 5m Ann [P not followed] replying to E: Because.",
    ]);
  }
});

test("a thread that does not fit keeps the way to the post that was asked for", async () => {
  const w = await social();
  const ann = await w.named("Ann");
  const root = await ann.note("root", 900);
  for (let n = 0; n < 40; n++) await ann.note("x".repeat(200), 800 - n, [e(root, "root")]);
  const parent = await ann.note("parent", 20, [e(root, "root")]);
  const { id } = await ann.note("asked", 10, [e(root, "root"), e(parent, "reply")]);
  const result = await w.call("nostr_thread", { event_id: id }, { maxOutputBytes: 2000 });
  expect(texts(result).filter((text) => text[0] !== "x")).toEqual(["root", "parent", "asked"]);
  expect(result.left_out).toContain(`${43 - result.thread.length} of 43 posts did not fit`);
});
