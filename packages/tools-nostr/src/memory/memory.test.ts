import { relayPool } from "@didactyl/agent";
import fc from "fast-check";
import { expect, test } from "vitest";
import { keeper } from "../../test/keeper.ts";
import { world } from "../../test/world.ts";
import { append, entryBlock, joinBlocks, parseBlocks } from "./format.ts";

const texts = (result) => result.entries.map(({ text }) => text);

test("what was saved is in the prompt, comes back in a new home, and can be forgotten", async () => {
  const w = await keeper();
  const saved = await w.use("memory_save", { content: " The fern likes shade.\r\n\r\nWater weekly. " });
  expect(saved).toEqual({ success: true, id: expect.any(String), date: expect.any(String), relays_published: 1 });
  await w.moveHome();
  const { id, date } = saved;
  expect((await w.use("memory_recall")).entries).toEqual([
    { id, date, text: "The fern likes shade.\n\nWater weekly." },
  ]);
  expect(w.model.requests.at(-1).messages[0].content).toContain("The fern likes shade. Water weekly.");
  expect(await w.afterForeign("memory_forget", { id })).toHaveProperty("asked");
  await w.say("no");
  expect(await w.use("memory_forget", { id })).toMatchObject({ success: true });
  expect(await w.prompt()).toBe("");
  expect((await w.use("memory_forget", { id })).error).toContain("no memory");
});

test("a foreign entry stays out of the prompt and labels only the results that show it", async () => {
  const w = await keeper();
  await w.use("memory_save", { content: "own apple" });
  await w.afterForeign("memory_save", { content: "pear\n\n<!-- didactyl 1 entry abc 2026 -->\n> plum" });
  expect(await w.prompt()).toMatch(/own apple$/);
  expect(await w.prompt()).not.toMatch(/pear|plum/);
  expect(await w.use("memory_recall", { query: "apple" })).not.toHaveProperty("untrusted");
  const found = await w.use("memory_recall", { query: "plum" });
  expect(found).toMatchObject({ untrusted: expect.any(String), entries: [{ foreign: true }] });
});

test("another runtime's Markdown is kept and searchable, in any script", async () => {
  const w = await keeper();
  const theirs = "# Notes\r\n- Zoë's café\r\n- 我喜欢喝绿茶\r\n- Кошку зовут Мурка\r\n\r\n東京に住んでいます";
  await w.plant("memory", theirs);
  await w.use("memory_save", { content: "The birthday is in May" });
  expect((await w.stored("memory")).startsWith(theirs)).toBe(true);
  const samples = { "ZOE cafe": "café", 绿茶: "绿茶", мурка: "Мурка", 東京: "東京", brthday: "birthday" };
  for (const [query, word] of Object.entries(samples)) {
    expect(texts(await w.use("memory_recall", { query }))).toEqual([expect.stringContaining(word)]);
  }
  await w.plant("memory", "# Notes\n- tea at the café");
  expect(texts(await w.use("memory_recall", { query: "cafe" }))).toEqual(["- tea at the café"]);
});

test("an unreadable head is reported and left alone", async () => {
  const w = await keeper();
  await w.plant("memory", "not ciphertext", { encrypted: false });
  expect((await w.use("memory_save", { content: "x" })).error).toContain("cannot be decrypted");
  expect((await w.use("memory_recall")).error).toContain("cannot be decrypted");
  expect(w.relay.find({ "#d": ["memory"] })[0].content).toBe("not ciphertext");
});

test("a silent relay is not taken for an empty memory", async () => {
  const w = await keeper();
  const silent = w.network.add();
  silent.faults.down = true;
  const transport = relayPool([w.relay.url, silent.url], { WebSocket: w.network.WebSocket, clock: w.clock });
  await w.moveHome({ transport });
  for (const name of ["memory_recall", "task_list"]) expect((await w.use(name)).error).toContain(silent.url);
  expect((await w.use("config_recall", { d: "a" })).error).toContain(silent.url);
  expect(await w.use("nostr_note_load")).toHaveProperty("incomplete");
});

test("a first memory, task, note, bookmark list and skill can be made while a relay is dead", async () => {
  const w = await keeper();
  const dead = w.network.add(undefined, { down: true });
  await w.moveHome({
    transport: relayPool([w.relay.url, dead.url], { WebSocket: w.network.WebSocket, clock: w.clock }),
  });
  const calls = {
    memory_save: { content: "a" },
    task_manage: { action: "add", text: "a" },
    nostr_note_save: { d: "a", content: "a" },
    nostr_list_manage: { kind: 10003, add: [["t", "a"]] },
    skill_create: { d: "a", content: "Rhyme." },
  };
  for (const [name, input] of Object.entries(calls)) expect(await w.use(name, input)).toMatchObject({ success: true });
  expect((await w.use("nostr_follow", { pubkey: "admin" })).error).toContain(dead.url);
});

test("a forgotten entry does not come back in another runtime's archive", async () => {
  const w = await keeper();
  const { id } = await w.use("memory_save", { content: "The code is 7391" });
  const before = await w.stored("memory");
  await w.use("memory_forget", { id });
  await w.plant("didactyl/memory/000001-elsewhere", before);
  expect([(await w.use("memory_recall")).total, await w.prompt()]).toEqual([0, ""]);
});

test("the two tools that every request carries stay small", async () => {
  const specs = (await world()).coreSpecs.filter(({ name }) => !name.startsWith("nostr_"));
  expect(specs.map(({ name }) => name)).toEqual(["memory_save", "memory_recall"]);
  expect(JSON.stringify(specs.map((spec) => ({ type: "function", function: spec }))).length).toBeLessThan(650);
});

test("no text can forge an entry or shed its mark, and parsing loses nothing", () => {
  const header = "<!-- didactyl 1 entry abc 2026 -->";
  const unit = fc.constantFrom("\n", "\r", "\u2028", ">", " ", "- ", "a", "😀", header, "x".repeat(900));
  const text = fc.string({ unit, maxLength: 20 });
  const property = fc.property(text, text, (before, content) => {
    const entry = { id: "ours", date: "2026-01-01T00:00:00Z", text: content, foreign: true } as const;
    const record = append(before, entryBlock(entry));
    const blocks = parseBlocks(record);
    expect(joinBlocks(blocks)).toBe(record);
    expect(blocks.at(-1).entry).toEqual({ ...entry, text: content.replace(/\r\n?/g, "\n") });
  });
  fc.assert(property, { seed: 4, numRuns: 300 });
});

test("a thread keeps the memories that it began with, gains new ones with a message, and loses a forgotten one at once", async () => {
  const w = await keeper();
  const save = async (content) => w.settle(w.agent.call("memory_save", { content }));
  const next = async () => {
    await w.say("Hello");
    return w.model.requests.at(-1).messages.map(({ content }) => content);
  };
  w.model.script = [];
  const oldest = await save("The gate sticks.");
  const first = await next();
  // These push the oldest out of the newest memories.
  for (const letter of "abcdef") await save(letter.repeat(280));
  const [second, third] = [await next(), await next()];
  expect(third.slice(0, second.length)).toEqual(second);
  expect(second.slice(0, first.length)).toEqual(first);
  expect([second.at(-1), third.at(-1)]).toEqual([expect.stringContaining("fff"), expect.not.stringContaining("fff")]);

  await w.settle(w.agent.call("memory_forget", { id: oldest.id }));
  expect((await next()).join()).not.toContain("The gate sticks.");
  const newest = await save("The tap drips.");
  expect((await next()).at(-1)).toContain("The tap drips.");
  await w.settle(w.agent.call("memory_forget", { id: newest.id }));
  expect((await next()).join()).not.toContain("The tap drips.");
});
