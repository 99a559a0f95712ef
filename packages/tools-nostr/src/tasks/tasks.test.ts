import { expect, test } from "vitest";
import { keeper } from "../../test/keeper.ts";

test("adds, edits, completes, reopens and removes, each once when resumed", async () => {
  const w = await keeper();
  const [{ id }] = await w.twice("task_manage", { action: "add", text: "water" });
  await w.use("task_manage", { action: "update", id, text: "water the fern" });
  const result = await w.use("task_manage", { action: "complete", id });
  expect(result).toEqual({ success: true, id, relays_published: 1 });
  expect((await w.use("task_list")).tasks).toEqual([
    { id, text: "water the fern", done: true, date: expect.any(String) },
  ]);
  await w.use("task_manage", { action: "update", id, done: false });
  expect(JSON.parse(await w.stored("tasks"))).toMatchObject({ v: 1, tasks: [{ status: "pending" }] });
  await w.twice("task_manage", { action: "remove", id });
  expect((await w.use("task_manage", { action: "remove", id })).error).toContain("No task");
  expect((await w.use("task_manage", { action: "add" })).error).toContain("text");
});

test("a foreign run marks what it touches, and asks before it loses the admin's words", async () => {
  const w = await keeper();
  const { id } = await w.use("task_manage", { action: "add", text: "mine" });
  expect(await w.use("task_list")).not.toHaveProperty("untrusted");
  expect(await w.afterForeign("task_manage", { action: "complete", id })).toMatchObject({ success: true });
  expect(await w.use("task_list")).toHaveProperty("untrusted");
  for (const change of [{ action: "remove" }, { action: "update", text: "theirs" }]) {
    expect(await w.afterForeign("task_manage", { ...change, id })).toHaveProperty("asked");
    await w.say("no");
  }
  const theirs = await w.afterForeign("task_manage", { action: "add", text: "theirs" });
  await w.afterForeign("task_manage", { action: "remove", id: theirs.id });
  expect((await w.use("task_list")).tasks).toMatchObject([{ text: "mine" }]);
});

test.each(["done", "pending"])(
  "holds more %s tasks than fit in one record, and each can be changed",
  async (status) => {
    const w = await keeper();
    const id = (at) => String(at).padStart(12, "0");
    const tasks = Array.from({ length: 38 }, (_, at) => ({ id: id(at), text: "x".repeat(980), status }));
    await w.plant("tasks", JSON.stringify({ v: 1, tasks }));
    for (let n = 0; n < 3; n++) await w.use("task_manage", { action: "add", text: "y".repeat(1000) });
    await w.use("task_manage", { action: "update", id: id(0), text: "first", done: false });
    await w.use("task_manage", { action: "remove", id: id(1) });
    await w.moveHome();
    const { total, tasks: shown } = await w.use("task_list");
    expect([total, shown[0].text]).toEqual([40, "first"]);
    expect(JSON.parse(await w.stored("tasks")).tasks.length).toBeLessThan(30);
  },
);

test("reads other runtimes' lists, keeps their fields, and leaves alone what it cannot read", async () => {
  const w = await keeper();
  await w.plant("tasks", JSON.stringify({ next_id: 8, tasks: [{ id: 7, title: "a", done: false, due: 1 }, "b"] }));
  await w.use("task_manage", { action: "complete", id: 7 });
  expect(JSON.parse(await w.stored("tasks"))).toMatchObject({
    next_id: 8,
    tasks: [{ id: 7, done: true, due: 1 }, "b"],
  });
  expect((await w.use("task_list")).tasks).toMatchObject([{ text: "b" }, { id: "7", text: "a", done: true }]);
  for (const unreadable of ["- [ ] a", '{"v":2,"tasks":[]}']) {
    await w.plant("tasks", unreadable);
    expect((await w.use("task_manage", { action: "add", text: "c" })).error).toContain("left as it is");
    expect(await w.stored("tasks")).toBe(unreadable);
  }
});
