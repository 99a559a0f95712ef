import { expect, test } from "vitest";
import { keeper } from "../../test/keeper.ts";

test("keeps, lists and deletes notes and config records", async () => {
  const w = await keeper();
  await w.use("memory_save", { content: "not a note" });
  await w.use("nostr_note_save", { d: " trip ", content: "pack boots" });
  await w.use("config_store", { d: "units", content: { metric: true } });
  await w.moveHome();
  expect(await w.use("nostr_note_load", { d: "trip" })).toEqual({
    success: true,
    d: "trip",
    date: expect.any(String),
    content: "pack boots",
  });
  expect((await w.use("config_recall", { d: "units" })).content).toBe('{"metric":true}');
  await w.use("nostr_note_save", { d: "trip", content: "" });
  expect((await w.use("nostr_note_load")).notes).toMatchObject([{ d: "units" }]);
  expect((await w.use("config_store", { d: "units", content: "x".repeat(40_001) })).error).toContain("40000");
});

test("a foreign run's note is marked, and it asks before replacing the admin's", async () => {
  const w = await keeper();
  await w.use("nostr_note_save", { d: "mine", content: "a" });
  await w.afterForeign("nostr_note_save", { d: "mine", content: "a" });
  const { asked } = await w.afterForeign("nostr_note_save", { d: "mine", content: "b" });
  expect(await w.stored("mine")).toBe("a");
  await w.say(`/approve ${asked}`);
  expect(await w.use("config_recall", { d: "mine" })).toMatchObject({ content: "b", untrusted: expect.any(String) });
  for (const content of ["c", "d"]) await w.afterForeign("nostr_note_save", { d: "theirs", content });
  expect(await w.stored("theirs")).toBe("d");
  expect(await w.use("nostr_note_load")).toHaveProperty("untrusted");
  expect(await w.afterForeign("config_store", { d: "new", content: "e" })).toHaveProperty("asked");
});

test("reserved records and other apps' plain ones are closed", async () => {
  const w = await keeper();
  for (const d of ["Memory ", "TASKS", "llm config", "agent_config", "user-settings", " Didactyl /memory/1"]) {
    expect((await w.use("nostr_note_save", { d, content: "x" })).error).toContain("reserved");
  }
  for (const name of ["config_store", "config_recall", "nostr_note_load"]) {
    expect((await w.use(name, { d: "llm_config", content: "x" })).error).toContain("reserved");
  }
  await w.plant("app", '{"theme":"dark"}', { encrypted: false });
  for (const name of ["config_store", "nostr_note_save"]) {
    expect((await w.use(name, { d: "app", content: "x" })).error).toContain("another app");
  }
  expect(await w.use("config_recall", { d: "app" })).toMatchObject({ content: '{"theme":"dark"}', foreign: true });
});
