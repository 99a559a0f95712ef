import type { ToolSet } from "@didactyl/core";
import { type Host, isSignerAway } from "@didactyl/nostr";
import { messageOf, within } from "@didactyl/util";
import { shorten } from "../shared/text.ts";
import type { Block, Entry } from "./format.ts";
import type { MemorySearch } from "./search.ts";
import { entriesIn, type MemoryStore } from "./store.ts";

const BUDGET_CHARACTERS = 1500;
const ENTRY_CHARACTERS = 300;
/**
 * How long a message waits for the memory to be decrypted, which is slow with a remote signer. After that it goes ahead
 * without the memory, and the next message has it.
 */
const MAX_WAIT_MS = 300;
const TITLE = "Your newest memories (memory_recall searches all of them):";
const RECALL_TITLE = "Memories that may bear on this message:";
const MAX_RECALLED = 3;
/** A match is left out if it scores less than this share of the best. */
const WEAKEST_SHARE = 0.4;
/** The first message after a start also waits for the index. */
const MAX_INDEX_WAIT_MS = 2000;

const flat = ({ text }: Entry): string => text.replace(/^[-*+]\s/, "").replace(/[\s\u0085]+/g, " ");
const lineOf = ({ date }: Entry, text: string): string => `- ${date ? `${date.slice(0, 10)}: ` : ""}${text}`;

/**
 * Puts entries that are not foreign before the admin's model: the newest, and those that match a message. It reads the
 * local copy and asks no relay.
 */
export function memoryPrompt(
  host: Host,
  memory: MemoryStore,
  search: MemorySearch,
): Required<Pick<ToolSet, "prompt" | "promptHolds" | "recall">> {
  let cached = { versions: "", text: "" };
  let checked = { versions: "", text: "" };

  function skip(error: unknown): [] {
    if (isSignerAway(error)) throw error;
    host.warn("store", messageOf(error));
    return [];
  }

  /** Newest first. */
  async function* cleanEntries(): AsyncGenerator<Entry> {
    const seen = new Set<string>();
    for (const event of memory.local()) {
      for (const entry of entriesIn([await memory.blocksOf(event).catch(skip)])) {
        if (entry.foreign || seen.has(entry.id)) continue;
        seen.add(entry.id);
        yield entry;
      }
    }
  }

  async function build(): Promise<string> {
    const shown = [TITLE];
    let room = BUDGET_CHARACTERS - TITLE.length;
    for await (const entry of cleanEntries()) {
      const line = lineOf(entry, shorten(flat(entry), ENTRY_CHARACTERS));
      room -= line.length + 1;
      if (room < 0) break;
      shown.push(line);
    }
    return shown.length > 1 ? shown.join("\n") : "";
  }

  async function isRemembered(text: string): Promise<boolean> {
    const missing = new Set(text.split("\n").filter((line) => line && line !== TITLE && line !== RECALL_TITLE));
    for await (const entry of cleanEntries()) {
      const [start, whole] = [lineOf(entry, ""), flat(entry)];
      missing.delete(start + whole);
      // Of a long entry, a line shows one passage.
      for (const line of whole.length > ENTRY_CHARACTERS ? missing : []) {
        if (line.startsWith(start) && whole.includes(line.slice(start.length).replace(/^…|…$/g, "")))
          missing.delete(line);
      }
      if (missing.size === 0) break;
    }
    return missing.size === 0;
  }

  async function readAll(): Promise<Block[][]> {
    const records: Block[][] = [];
    for (const event of memory.local()) records.push(await memory.blocksOf(event).catch(skip));
    return records;
  }

  async function matching(records: Block[][], message: string): Promise<string> {
    const matches = (await search.related(records, message)).slice(0, MAX_RECALLED);
    const [best] = matches;
    if (!best) return "";
    const { excerpt } = await import("@didactyl/core/search");
    const lines = matches
      .filter(({ score }) => score >= best.score * WEAKEST_SHARE)
      .map(({ item }) => lineOf(item, excerpt(flat(item), message, ENTRY_CHARACTERS)));
    return [RECALL_TITLE, ...lines].join("\n");
  }

  return {
    async recall(message) {
      if (memory.local().length === 0) return "";
      const records = await within(host.clock, MAX_WAIT_MS, readAll());
      return (records && (await within(host.clock, MAX_INDEX_WAIT_MS, matching(records, message)))) ?? "";
    },
    async prompt() {
      const versions = memory.version();
      if (versions === cached.versions) return cached.text;
      const building = build().then(
        (text) => {
          cached = { versions, text };
        },
        (error) => host.warn("store", messageOf(error)),
      );
      await within(host.clock, MAX_WAIT_MS, building);
      return versions === cached.versions ? cached.text : "";
    },
    // An earlier prompt is out of date only if one of its entries was forgotten or changed, not if newer ones came.
    async promptHolds(text) {
      const versions = memory.version();
      if (versions === checked.versions && text === checked.text) return true;
      const holds = (await within(host.clock, MAX_WAIT_MS, isRemembered(text))) ?? false;
      if (holds) checked = { versions, text };
      return holds;
    },
  };
}
