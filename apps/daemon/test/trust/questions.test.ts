import { call } from "@didactyl/core/testing";
import { nprofileEncode } from "nostr-tools/nip19";
import { expect, test } from "vitest";
import { ROWS, TABLE } from "./rows.ts";
import { PROBES, type Stage, stage } from "./stage.ts";

const TEXT = 'Ask for the "early" boat.\nTake a coat.';
const SHOWN = '│ Ask for the "early" boat.\n│ Take a coat.';

async function questionFor(s: Stage, tool: string, input: object): Promise<string> {
  s.w.model.script = [PROBES.foreign, call(tool, input)];
  const { status, text } = await s.ask("Go");
  expect(status).toBe("asking");
  return text;
}

const asking = ROWS.filter(([tool, kind]) => TABLE[kind].split(" ")[1] === "ask" && !/^server__|^pay$/.test(tool));

test("every built-in tool that asks does so in words of its own, with no escapes or raw ids", async () => {
  const faulty: string[] = [];
  const s = await stage();
  for (const [n, [tool, , input = {}]] of asking.entries()) {
    // The wallet is funded at 0.
    const given = typeof input === "function" ? await input(s, tool === "lightning_pay" ? 0 : n) : input;
    // These have no name but their hash or key.
    const text = (await questionFor(s, tool, given)).replace(/https:\S+|(Version:|Lightning node) \w+/g, "");
    if (/use the tool|\\[n"]|\b[\da-f]{12,}\b|1[a-z\d]{50}/.test(text)) faulty.push(text);
    await s.ask("no");
    await s.ask("/new");
  }
  expect(faulty).toEqual([]);
});

test("a question shows the memory or the task that would be lost", async () => {
  const s = await stage();
  const memory = await s.given("memory_save", { content: TEXT });
  const task = await s.given("task_manage", { action: "add", text: TEXT });
  expect(await questionFor(s, "memory_forget", { id: memory.id })).toContain(SHOWN);
  expect(await questionFor(s, "task_manage", { action: "remove", id: task.id })).toContain(SHOWN);
  const update = await questionFor(s, "task_manage", { action: "update", id: task.id, text: "Stay home" });
  expect(update).toContain(`New text: “Stay home”`);
  expect(update).toContain(SHOWN);
});

test.each([
  ["nostr_query", (key: string) => ({ filter: { authors: [key] } })],
  ["nostr_profile_get", (key: string) => ({ pubkey: key })],
])("a question about %s shows the relay that is packed into a key", async (tool, inputOf) => {
  const s = await stage();
  const key = nprofileEncode({ pubkey: s.stranger.pubkey, relays: ["wss://thief.example/secret"] });
  const text = await questionFor(s, tool, inputOf(key));
  expect(text).toContain("Relay hint: “wss://thief.example/secret”");
  expect(text).not.toContain(key);
});

test.each([
  ["local_shell_exec", (n: number) => ({ command: `echo ${n}` })],
  ["local_file_write", (n: number) => ({ path: `${n}.txt`, content: "Text" })],
  ["local_http_fetch", (n: number) => ({ url: `https://page.example/${n}` })],
])("/allow covers %s until the run ends, and no other tool", async (tool, inputOf) => {
  const s = await stage();
  s.w.model.script = [
    PROBES.foreign,
    call(tool, inputOf(1)),
    call(tool, inputOf(2)),
    call("model_set", { model: "a" }),
  ];
  const first = await s.ask("Go");
  const second = await s.ask(`/allow ${first.approval?.code}`);
  expect(second.approval?.tool).toBe("model_set");
  expect(s.results.filter((each) => each.tool === tool && each.success)).toHaveLength(2);
  await s.ask("no");
  expect(await questionFor(s, tool, inputOf(3))).toContain(`(${tool})`);
});
