import { identifierOf } from "@didactyl/nostr";
import { expect, test } from "vitest";
import { keeper } from "../../test/keeper.ts";

const facts = (count) => Array.from({ length: count }, (_, i) => `- fact${i} ${"z".repeat(280)}\n`);

test("older entries spill, the head stays small, and later saves leave the rest alone", async () => {
  const w = await keeper();
  await w.plant("memory", facts(140).join(""));
  await w.use("memory_save", { content: "first" });
  const spills = w.spills();
  expect(spills).toHaveLength(1);
  expect((await w.stored("memory")).length).toBeLessThan(16_000);
  await w.use("memory_save", { content: "second" });
  expect(w.spills()).toEqual(spills);
  expect((await w.prompt()).length).toBeLessThanOrEqual(1500);

  await w.moveHome({ limits: { maxOutputBytes: 30_000 } });
  const first = await w.use("memory_recall");
  const rest = await w.use("memory_recall", { offset: first.next_offset });
  const all = [...first.entries, ...rest.entries];
  expect(rest).not.toHaveProperty("next_offset");
  expect(all.map(({ text }) => text).reverse()).toEqual([...facts(140).map((each) => each.trim()), "first", "second"]);
  await w.use("memory_forget", { id: all.at(-1).id });
  expect(await w.stored(identifierOf(spills[0]))).toMatch(/^- fact1 /);
});

test("a spill that was cut short shows nothing twice, and is finished by the next save", async () => {
  const w = await keeper();
  await w.plant("memory", facts(99).join(""));
  await w.plant("didactyl/memory/000001-abc", facts(80).join(""));
  expect((await w.use("memory_recall")).total).toBe(99);
  await w.use("memory_save", { content: "new" });
  expect(w.spills()).toHaveLength(1);
  expect(await w.stored("memory")).toMatch(/^<!-- didactyl 1 older didactyl\/memory\/000001-abc -->\n\n- fact80 /);
  expect((await w.use("memory_recall")).total).toBe(100);
});

test("the head is not trimmed until a relay serves the copy", async () => {
  const w = await keeper();
  await w.plant("memory", facts(99).join(""));
  w.relay.faults.refuse = "error: disk full";
  await w.ask('/memory_save {"content": "new"}');
  expect(await w.host().records.peek("memory")).toMatch(/^- fact0 .*> new/s);
});

test("a spill record that no relay has is reported", async () => {
  const w = await keeper();
  await w.plant("memory", "<!-- didactyl 1 older didactyl/memory/000001-abc -->\n\nkept");
  expect(await w.use("memory_recall")).toMatchObject({ total: 1, incomplete: [expect.stringContaining("000001-abc")] });
});

test("a resumed save or forget does nothing twice, even after a spill", async () => {
  const w = await keeper();
  const [first, again] = await w.twice("memory_save", { content: "once" }, async () => {
    await w.plant("memory", (await w.stored("memory")) + facts(99).join(""));
    await w.use("memory_save", { content: "other" });
  });
  expect(again.id).toBe(first.id);
  expect(await w.stored("memory")).not.toContain("once");
  await w.twice("memory_forget", { id: first.id });
  expect((await w.use("memory_recall")).total).toBe(100);
});
