import { call } from "@didactyl/core/testing";
import { expect, test } from "vitest";
import { learn, move, plant, restart, systemOf, use } from "./skilled.ts";
import { spy, type World, world } from "./world.ts";

const DM = ["trigger", "dm"];
const stored = (w: World, kind: number, d: string) =>
  w.relay.find({ kinds: [kind], authors: [w.pubkey], "#d": [d] })[0];
const seal = (w: World, value: object) => w.signer.nip44.encrypt(w.pubkey, JSON.stringify(value));
const list = (w: World, ...ids: [number, string][]) =>
  plant(w, 10123, [["client", "other"], ...ids.map(([kind, d]) => ["a", `${kind}:${w.pubkey}:${d}`])]);

async function started(options: Parameters<World["start"]>[0] = {}) {
  const w = world();
  await w.start(options);
  return w;
}

test("other runtimes' forms come into force live, and an edit keeps what it does not know", async () => {
  const w = await started();
  await plant(w, 31120, [["d", "soul"]], "OLD SOUL");
  await plant(w, 31123, [["d", "json"], ["x", "1"], DM], '{"template":"JSON BODY","extra":1}');
  await plant(w, 31124, [["d", "plain"], DM], "PLAIN");
  await plant(
    w,
    31124,
    [["d", "sealed"]],
    await seal(w, { content: "SEALED", private_tags: [DM, ["x", "2"]], extra: 2 }),
  );
  await plant(w, 31123, [["d", "unlisted"], DM], "UNLISTED");
  await list(w, [31124, "sealed"], [31123, "json"], [31124, "plain"]);
  expect(await systemOf(w)).toMatch(/OLD SOUL.*SEALED\n\n---\n\nJSON BODY\n\n---\n\nPLAIN/s);
  expect(await systemOf(w)).not.toContain("UNLISTED");

  for (const d of ["json", "sealed"]) await use(w, "skill_edit", { d, content: "NEW" });
  await learn(w, "more");
  expect(JSON.parse(stored(w, 31123, "json")?.content ?? "")).toEqual({ template: "NEW", extra: 1 });
  expect(stored(w, 31123, "json")?.tags).toContainEqual(["x", "1"]);
  const envelope = await w.signer.nip44.decrypt(w.pubkey, stored(w, 31124, "sealed")?.content ?? "");
  expect(JSON.parse(envelope)).toEqual({ content: "NEW", private_tags: [DM, ["x", "2"]], extra: 2 });
  expect(w.relay.find({ kinds: [10123] })[0]?.tags[0]).toEqual(["client", "other"]);
});

test("a broken trigger disables only itself", async () => {
  const w = await started();
  const broken = [
    ["trigger", "cron"],
    ["filter", "soon"],
    ["trigger", "nostr-subscription"],
    ["filter", "{"],
    ["trigger", "moon"],
  ];
  await plant(w, 31123, [["d", "mixed"], ...broken, DM], "MIXED");
  await list(w, [31123, "mixed"]);
  expect(w.agent.skills()[0]?.problems).toHaveLength(3);
  expect(await systemOf(w)).toContain("MIXED");
});

test("creating says what is wrong with tools, filters and variables", async () => {
  const w = await started({ tools: [spy("lookup"), spy("post", { effect: "send" })] });
  const create = (fields: object) => use(w, "skill_create", { d: "x", content: "x", ...fields });
  expect(await create({ tools: "lookop" })).toContain("The nearest is lookup");
  expect(await create({ trigger: "nostr-subscription", filter: "{}" })).toContain("every event");
  expect(w.agent.skills()).toEqual([]);
  expect(await create({ content: "{{post}} {{nope}}" })).toMatch(/post}} will be empty.*nope}} will be empty/s);
});

test("a prefix picks a skill, and a grant narrows the admin's run only if every match has one", async () => {
  const w = await started({ tools: [spy("look"), spy("other")] });
  const offered = async (text: string) => (await w.settle(w.agent.preview(text))).tools.map(({ name }) => name);
  await learn(w, "spell", { trigger: "DM", filter: { prefix: "spell:" }, tools: "look" });
  expect(await systemOf(w)).not.toContain("Text of spell");
  expect(await offered("Spell: teh")).toContain("look");
  expect(await offered("Spell: teh")).not.toContain("other");
  await learn(w, "always", { trigger: "dm" });
  expect(await offered("Spell: teh")).toContain("other");
});

test("a skill goes public only once approved, comes back, and is removed", async () => {
  const w = await started();
  await learn(w, "tone", { trigger: "dm" });
  expect(JSON.stringify(w.relay.find())).not.toContain("Text of tone");
  w.model.script = [call("skill_edit", { d: "tone", private: false })];
  expect((await w.ask("Share it")).status).toBe("asking");
  expect(stored(w, 31123, "tone")).toBeUndefined();
  await w.ask("yes");
  expect(stored(w, 31123, "tone")?.content).toBe("Text of tone.");
  await use(w, "skill_edit", { d: "tone", private: true });
  await move(w);
  expect(
    w.relay
      .find({ kinds: [31123] })
      .map(({ content }) => content)
      .join(""),
  ).toBe("");
  expect(w.agent.skills()).toMatchObject([{ d: "tone", private: true, adopted: true }]);
  await use(w, "skill_remove", { skill: "tone" });
  expect(w.agent.skills()).toMatchObject([{ adopted: false }]);
  await use(w, "skill_remove", { skill: "tone", delete: true });
  await move(w);
  expect(w.agent.skills()).toEqual([]);
});

test("undo steps back through every version, and never publishes a private one", async () => {
  const w = await started();
  await learn(w, "tone", { content: "A" });
  for (const content of ["B", "A", "SECRET"]) await use(w, "skill_edit", { d: "tone", content });
  await use(w, "skill_edit", { d: "tone", content: "Shared", private: false });
  expect((await w.ask("/skills undo tone")).text).toContain("was private");
  expect(stored(w, 31123, "tone")?.content).toBe("Shared");
  await use(w, "skill_edit", { d: "tone", private: true });
  for (const content of ["SECRET", "A", "B", "A"]) {
    await w.ask("/skills undo tone");
    expect(w.agent.skills()).toMatchObject([{ content }]);
  }
  expect((await w.ask("/skills undo tone")).text).toContain("no earlier version");
});

test.each(["skill_edit", "skill_create"])("the seed yields to %s in any home, until the file changes", async (tool) => {
  const w = await started({ soul: "SEED\none" });
  await w.clock.advance(2000);
  await use(w, tool, { d: "soul", content: "PIRATE" });
  await learn(w, "tone", { trigger: "dm" });
  await move(w, { soul: "\ufeffSEED\r\none\r\n" });
  expect(await systemOf(w)).toMatch(/PIRATE.*Act through your tools.*Text of tone/s);
  await restart(w, { soul: "SECOND" });
  expect(await systemOf(w)).toContain("SECOND");
  await w.ask("/skills undo");
  await move(w, { soul: "SECOND" });
  expect(await systemOf(w)).toContain("PIRATE");
  expect(w.warnings.filter(({ code }) => code === "skill")).toEqual([]);
});

test("the first edit of the built-in soul can be undone", async () => {
  const w = await started();
  await use(w, "skill_edit", { d: "soul", content: "PIRATE" });
  expect(await systemOf(w)).not.toContain("You are Didactyl");
  await w.ask("/skills undo");
  expect(await systemOf(w)).toContain("You are Didactyl");
});
