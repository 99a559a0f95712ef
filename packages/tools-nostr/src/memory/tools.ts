import { type CallContext, defineTool, type ToolSet } from "@didactyl/core";
import { type Host, MAX_RECORD_BYTES, RECORD, type Written } from "@didactyl/nostr";
import { byteLength, DidactylError, keyedQueue } from "@didactyl/util";
import * as z from "zod";
import { saveOutcome } from "../shared/save-outcome.ts";
import { declareRead, isForeign, page, randomId } from "../shared/stored-items.ts";
import { isoDate, shorten } from "../shared/text.ts";
import { archive, MAX_HEAD_BYTES } from "./archive.ts";
import { append, type Block, type Entry, entryBlock, HEAD, joinBlocks, parseBlocks } from "./format.ts";
import { memoryPrompt } from "./prompt.ts";
import { createMemorySearch } from "./search.ts";
import { createMemoryStore, entriesIn } from "./store.ts";

const MAX_ENTRY_CHARACTERS = 4000;
const MATCHES_PER_PAGE = 20;

export function memoryTools(host: Host): ToolSet {
  const memory = createMemoryStore(host);
  const search = createMemorySearch();
  const queue = keyedQueue();
  const holds = (blocks: Block[], id: string): boolean => blocks.some(({ entry }) => entry?.id === id);

  let listed: { records: Block[][]; entries: Entry[] } = { records: [], entries: [] };

  /** Returns the same array for as long as no record changes, which tells the search that its index is current. */
  function entriesOf(records: Block[][]): Entry[] {
    const isSame = records.length === listed.records.length && records.every((each, at) => each === listed.records[at]);
    if (!isSame) listed = { records, entries: entriesIn(records) };
    return listed.entries;
  }

  async function add(entry: Entry, call: CallContext): Promise<Written> {
    const block = entryBlock(entry);
    let full = false;
    const write = (maxBytes: number): Promise<Written> =>
      host.records.edit(HEAD, (text = "") => {
        call.signal.throwIfAborted();
        const longer = append(text, block);
        full = byteLength(longer) > maxBytes;
        return full ? undefined : longer;
      });
    let written = await write(MAX_HEAD_BYTES);
    if (full) {
      await archive(host, memory);
      written = await write(MAX_RECORD_BYTES);
    }
    if (!full) return written;
    throw new DidactylError("memory_full", "Not saved: no relay has taken the older entries yet. Check /relays.");
  }

  const save = defineTool({
    name: "memory_save",
    description: "Remember one fact for later conversations.",
    group: "memory",
    core: true,
    effect: "store",
    reads: [],
    input: z.object({ content: z.string().trim().min(1).max(MAX_ENTRY_CHARACTERS) }),
    async run({ content }, call) {
      let resumed = true;
      const { id, date } = await call.once("entry", () => {
        resumed = false;
        return { id: randomId(), date: isoDate(host.clock.now()) };
      });
      return queue.run("write", async () => {
        if (resumed && holds([...(await memory.load()).records.values()].flat(), id)) return { id, date };
        const written = await add({ id, date, text: content, ...(isForeign(call) && { foreign: true }) }, call);
        return { id, date, ...saveOutcome(host, written) };
      });
    },
  });

  const recall = defineTool({
    name: "memory_recall",
    description: "Search your memory by keywords, or list the newest entries.",
    group: "memory",
    core: true,
    effect: "none",
    reads: ["private", "foreign"],
    input: z.object({ query: z.string().trim().max(1000).optional(), offset: z.int().min(0).optional() }),
    async run({ query, offset = 0 }, call) {
      declareRead(call, []);
      // An entry can be saved while a relay is silent, but that silence must not pass for an empty memory.
      await host.store.read({ kind: RECORD, d: HEAD }, { mergeLater: false });
      const { records, problems } = await memory.load();
      const all = entriesOf([...records.values()]);
      const found = query && query !== "*" ? await queue.run("search", () => search(all, query)) : all;
      const gaps = problems.length > 0 ? { incomplete: problems.slice(0, 3) } : {};
      const entries = page(call, found.slice(offset, found === all ? undefined : offset + MATCHES_PER_PAGE), gaps);
      const next = offset + entries.length;
      return { ...gaps, total: found.length, ...(next < found.length && { next_offset: next }), entries };
    },
  });

  const forget = defineTool({
    name: "memory_forget",
    description: "Delete one memory, by the id that memory_recall gives.",
    group: "memory",
    reads: [],
    input: z.object({ id: z.string().trim().min(1).max(200) }),
    async effect({ id }) {
      const entry = entriesIn((await memory.load()).records.values()).find((each) => each.id === id);
      const what = entry?.foreign
        ? "one saved after reading text by others"
        : JSON.stringify(shorten(entry?.text ?? "", 200));
      return { effect: "control", ...(entry && { detail: `The memory is ${what}.` }) };
    },
    run: ({ id }, call) =>
      queue.run("write", async () => {
        const { records, problems } = await memory.load();
        const holders = [...records].flatMap(([name, blocks]) => (holds(blocks, id) ? [name] : []));
        await call.once("found", () => {
          if (holders.length > 0) return true;
          const advice = problems[0] ?? "memory_recall gives the ids.";
          throw new DidactylError("not_found", `I found no memory with the id "${id}". ${advice}`);
        });
        let written: Written | undefined;
        for (const name of holders) {
          written = await host.records.edit(name, (text = "") =>
            joinBlocks(parseBlocks(text).filter(({ entry }) => entry?.id !== id)),
          );
        }
        const entry = entriesIn(records.values()).find((each) => each.id === id);
        if (entry) await memory.noteForgotten(entry);
        return { id, ...saveOutcome(host, written) };
      }),
  });

  return { tools: [save, recall, forget], ...memoryPrompt(host, memory) };
}
