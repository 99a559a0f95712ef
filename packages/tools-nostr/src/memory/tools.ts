import { type CallContext, defineTool, type ToolSet } from "@didactyl/core";
import { type Host, MAX_RECORD_BYTES, RECORD, type Written } from "@didactyl/nostr";
import { byteLength, DidactylError, keyedQueue } from "@didactyl/util";
import * as z from "zod";
import { saveOutcome } from "../shared/save-outcome.ts";
import { declareRead, foreignNotice, idOfText, isForeign, page, randomId } from "../shared/stored-items.ts";
import { isoDate, shorten } from "../shared/text.ts";
import { archive, MAX_HEAD_BYTES } from "./archive.ts";
import { append, type Block, type Entry, entryBlock, HEAD, joinBlocks, parseBlocks } from "./format.ts";
import { memoryPrompt } from "./prompt.ts";
import { createMemorySearch } from "./search.ts";
import { type Contents, createMemoryStore, entriesIn } from "./store.ts";

const MAX_ENTRY_CHARACTERS = 4000;
const MATCHES_PER_PAGE = 20;
/** Of a memory, in the question whether to forget it. */
const SHOWN_CHARACTERS = 300;

/** For the admin's commands. */
export interface MemoryAccess {
  /** The best matches first, or without a query the newest. `problems` say why records could not be read. */
  find(query?: string): Promise<{ entries: Entry[]; problems: string[] }>;
  /** Takes the foreign mark off. */
  vouch(entry: Entry): Promise<unknown>;
}

export function memoryTools(host: Host): ToolSet & MemoryAccess {
  const memory = createMemoryStore(host);
  const search = createMemorySearch();
  const queue = keyedQueue();
  const holds = (blocks: Block[], id: string): boolean => blocks.some(({ entry }) => entry?.id === id);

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

  const find: MemoryAccess["find"] = async (query) => {
    // An entry can be saved while a relay is silent, but that silence must not pass for an empty memory.
    await host.store.read({ kind: RECORD, d: HEAD }, { mergeLater: false });
    const { records, problems } = await memory.load();
    const blocks = [...records.values()];
    return { entries: query ? await search.find(blocks, query) : search.all(blocks), problems };
  };

  /** Puts `block` in the place of an entry, wherever that lies. Gives the last write. */
  async function replace(records: Contents["records"], id: string, block: string): Promise<Written | undefined> {
    let written: Written | undefined;
    for (const [name, blocks] of records) {
      if (!holds(blocks, id)) continue;
      written = await host.records.edit(name, (text = "") =>
        joinBlocks(parseBlocks(text).map((each) => (each.entry?.id === id ? { raw: block } : each))),
      );
    }
    const entry = entriesIn(records.values()).find((each) => each.id === id);
    if (entry) await memory.noteForgotten(entry);
    return written;
  }

  // In a merge the mark wins, and so does a removal. So the entry is removed, and its text takes a new id.
  const vouch = ({ id, date, text }: Entry): Promise<unknown> =>
    queue.run("write", async () =>
      replace((await memory.load()).records, id, entryBlock({ id: idOfText(`vouched ${id}`), date, text })),
    );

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
        const saved = { id, date, ...foreignNotice(call) };
        if (resumed && holds([...(await memory.load()).records.values()].flat(), id)) return saved;
        const written = await add({ id, date, text: content, ...(isForeign(call) && { foreign: true }) }, call);
        return { ...saved, ...saveOutcome(host, written) };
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
      const words = query === "*" ? undefined : query;
      const { entries: found, problems } = await find(words);
      const gaps = problems.length > 0 ? { incomplete: problems.slice(0, 3) } : {};
      const entries = page(call, found.slice(offset, words ? offset + MATCHES_PER_PAGE : undefined), gaps);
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
      const which = entry?.foreign ? "The memory, saved after reading text by others," : "The memory";
      const detail = entry ? `${which} says:\n${shorten(entry.text, SHOWN_CHARACTERS)}` : "I have no such memory.";
      return { effect: "control", detail };
    },
    describe: () => ({ summary: "forget this memory", arguments: { id: [] } }),
    run: ({ id }, call) =>
      queue.run("write", async () => {
        const { records, problems } = await memory.load();
        await call.once("found", () => {
          if (holds([...records.values()].flat(), id)) return true;
          const advice = problems[0] ?? "memory_recall gives the ids.";
          throw new DidactylError("not_found", `I found no memory with the id "${id}". ${advice}`);
        });
        return { id, ...saveOutcome(host, await replace(records, id, "")) };
      }),
  });

  return { tools: [save, recall, forget], find, vouch, ...memoryPrompt(host, memory, search) };
}
