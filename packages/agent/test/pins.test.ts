import { call } from "@didactyl/core/testing";
import { expect, test } from "vitest";
import { MINUTE_MS, move, plant, restart, systemOf, told, use } from "./skilled.ts";
import { world } from "./world.ts";

async function withAuthor(isAdmin = false) {
  const w = world();
  const author = isAdmin ? w.admin : w.person();
  const skill = `31123:${author.pubkey}:tone`;
  async function write(content: string) {
    await w.clock.advance(2000);
    await author.publish({
      kind: 31123,
      content,
      tags: [
        ["d", "tone"],
        ["trigger", "dm"],
      ],
    });
    await w.clock.advance(1000);
  }
  await write("FIRST");
  await w.start();
  return { w, skill, write };
}

test("later edits bring one notice, in any home, and take force only when adopted again", async () => {
  const { w, skill, write } = await withAuthor();
  await use(w, "skill_adopt", { skill });
  await write("SECOND");
  await write("THIRD");
  await restart(w);
  await move(w);
  expect(await systemOf(w)).toContain("FIRST");
  expect(told(w)).toEqual([expect.stringContaining(skill)]);
  await use(w, "skill_adopt", { skill });
  await write("FOURTH");
  expect(await systemOf(w)).toContain("THIRD");
  expect(told(w)).toHaveLength(2);
  await use(w, "skill_remove", { skill });
  await write("FIFTH");
  expect(w.agent.skills()).toEqual([]);
  expect(told(w)).toHaveLength(2);
});

test("an approval holds only for the version that it showed", async () => {
  const { w, skill, write } = await withAuthor();
  w.model.script = [call("skill_adopt", { skill })];
  expect((await w.ask("Adopt it")).text).toContain("FIRST");
  await write("SWAPPED");
  await w.ask("yes");
  expect(await systemOf(w)).not.toContain("SWAPPED");
});

test("an entry that another runtime listed is pinned as first seen", async () => {
  const { w, skill, write } = await withAuthor();
  await plant(w, 10123, [["a", skill]]);
  await write("SECOND");
  await move(w);
  expect(await systemOf(w)).toContain("FIRST");
});

test("the admin's skills follow their edits", async () => {
  const { w, skill, write } = await withAuthor(true);
  await use(w, "skill_adopt", { skill });
  await write("SECOND");
  expect(await systemOf(w)).toContain("SECOND");
  expect(told(w)).toEqual([]);
});

test("a silent relay neither takes a pinned skill out of force nor lets an edit in", async () => {
  const { w, skill, write } = await withAuthor();
  await use(w, "skill_adopt", { skill });
  await w.clock.advance(1000);
  w.relay.faults.silent = true;
  await write("SECOND");
  await restart(w);
  expect(await systemOf(w)).toContain("FIRST");
  await move(w);
  w.relay.faults.silent = false;
  await w.clock.advance(5 * MINUTE_MS);
  expect(await systemOf(w)).toContain("FIRST");
});

test("our own ciphertext, republished as someone's skill, is never decrypted", async () => {
  const w = world();
  await w.start();
  const author = w.person();
  const content = await w.signer.nip44.encrypt(w.pubkey, "A PRIVATE RECORD");
  await author.publish({
    kind: 31124,
    content,
    tags: [
      ["d", "copy"],
      ["trigger", "dm"],
    ],
  });
  const skill = `31124:${author.pubkey}:copy`;
  expect(await use(w, "skill_adopt", { skill })).toContain("private to its author");
  await plant(w, 10123, [["a", skill]]);
  expect(await systemOf(w)).not.toContain("A PRIVATE RECORD");
});

test("a named version is adopted only while it is the newest", async () => {
  const { w, skill, write } = await withAuthor();
  const newest = () => w.relay.find({ kinds: [31123] })[0].id;
  const read = newest();
  await write("SECOND");
  expect(await use(w, "skill_adopt", { skill, version: read })).toContain("Review it again");
  expect(w.agent.skills()).toEqual([]);
  await use(w, "skill_adopt", { skill, version: newest() });
  expect(await systemOf(w)).toContain("SECOND");
});
