import { noteEncode } from "nostr-tools/nip19";
import { expect, test } from "vitest";
import { world } from "../../test/world.ts";

const TOOL = "nostr_list_manage";
const LINEAGE = expect.arrayContaining(["lineage"]);

test.each(["nip44", "nip04"])("edits keep unknown tags, and private items in %s", async (cipher) => {
  const w = await world();
  const content = await w.me.signer[cipher].encrypt(w.me.pubkey, '[["word","spam"],["odd","x","y"]]');
  await w.me.publish({ kind: 10000, tags: [["client", "other"]], content });
  const stored = () => w.relay.find({ kinds: [10000] })[0];
  await w.call(TOOL, {
    kind: 10000,
    add: [
      ["t", "#Art"],
      ["t", "art"],
      ["p", "admin"],
    ],
  });
  expect(stored()).toMatchObject({
    content,
    tags: [["client", "other"], ["t", "art"], ["p", w.admin.pubkey], LINEAGE],
  });
  const edit = { kind: 10000, add: [["p", "admin"]], remove: [["word", "Spam"]], private: true };
  expect(await w.call(TOOL, edit)).toMatchObject({ changed: true, labels: [] });
  expect(await w.call(TOOL, edit)).toMatchObject({ changed: false });
  const hidden = JSON.parse(await w.me.signer.nip44.decrypt(w.me.pubkey, stored().content));
  expect(hidden).toEqual([
    ["odd", "x", "y"],
    ["p", w.admin.pubkey],
  ]);
  expect(await w.call(TOOL, { kind: 10000 })).toMatchObject({
    items: [
      ["client", "other"],
      ["t", "art"],
    ],
    private_items: [
      ["odd", "x"],
      ["p", w.admin.pubkey],
    ],
    labels: ["foreign", "private"],
  });
});

test("a private part that cannot be read is never replaced", async () => {
  const w = await world();
  await w.me.publish({ kind: 10003, content: "garbled" });
  const add = [["e", noteEncode("a".repeat(64))]];
  expect((await w.call(TOOL, { kind: 10003, add, private: true })).error).toContain("cannot be read");
  await w.call(TOOL, { kind: 10003, add });
  expect(w.relay.find({ kinds: [10003] })).toMatchObject([
    { content: "garbled", tags: [["e", "a".repeat(64)], LINEAGE] },
  ]);
});

test("a set has one title", async () => {
  const w = await world();
  for (const title of ["One", "Two"]) await w.call(TOOL, { kind: 30000, d: "pals", add: [["title", title]] });
  expect(w.relay.find({ kinds: [30000] })[0].tags).toEqual([["d", "pals"], ["title", "Two"], LINEAGE]);
});

test("the agent's state is refused by name, and lists of relays are control", async () => {
  const w = await world();
  const add = [["relay", "wss://far.example"]];
  const keepers = { 3: "nostr_follow", 10002: "/relays", 10050: "/relays", 10123: "skill_", 30078: "memory_" };
  for (const [kind, keeper] of Object.entries({ ...keepers, 31124: "skill_", 10019: "cashu_", 17375: "cashu_" })) {
    await expect(w.action(TOOL, { kind: Number(kind), add })).rejects.toThrow(keeper);
    await expect(w.action("nostr_delete", { event_id: `${kind}:${w.me.pubkey}:x` })).rejects.toThrow(keeper);
  }
  expect(await w.action(TOOL, { kind: 10006, add })).toEqual({ effect: "control" });
  await expect(w.action(TOOL, { kind: 30000, add })).rejects.toThrow("Give its name");
});
