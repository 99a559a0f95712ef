import { union } from "@didactyl/util";
import type MiniSearch from "minisearch";
import type { Entry } from "./format.ts";

const MAX_QUERY_WORDS = 16;
/** Indexing lets other work run after this many entries. */
const CHUNK = 500;
/** ASCII letters, digits, white space and punctuation. */
const PLAIN = /^[\w \t\r\n!"#%&'()*,./:;?@[\\\]{}-]*$/;

/**
 * Ranks `entries`, which come newest first, by how well they match. Calls must not overlap. Passing the same array as
 * last time says that nothing has changed.
 */
export type Search = (entries: Entry[], query: string) => Promise<Entry[]>;

export function createMemorySearch(): Search {
  const indexed = new Map<string, Entry>();
  let index: MiniSearch<Entry> | undefined;
  let latest: Entry[] | undefined;
  let ages = new Map<string, number>();
  const ageOf = (id: string): number => ages.get(id) ?? -1;

  async function update(index: MiniSearch<Entry>, entries: Entry[]): Promise<void> {
    ages = new Map(entries.map(({ id }, age) => [id, age]));
    for (const old of indexed.values()) {
      if (entries[ageOf(old.id)]?.text === old.text) continue;
      index.remove(old);
      indexed.delete(old.id);
    }
    const added = entries.filter(({ id }) => !indexed.has(id));
    await index.addAllAsync(added, { chunkSize: CHUNK });
    for (const entry of added) indexed.set(entry.id, entry);
    latest = entries;
  }

  return async (entries, query) => {
    index ??= await emptyIndex();
    if (entries !== latest) await update(index, entries);
    const ranked = index.search(query).map(({ id, score }) => ({ score, age: ageOf(id) }));
    return ranked.sort((a, b) => b.score - a.score || a.age - b.age).flatMap(({ age }) => entries[age] ?? []);
  };
}

async function emptyIndex(): Promise<MiniSearch<Entry>> {
  const { default: Index } = await import("minisearch");
  // The segmenter also finds the words in scripts that are written without spaces.
  const segmenter = new Intl.Segmenter(undefined, { granularity: "word" });
  function tokenize(text: string): string[] {
    // The segmenter is slow, and for plain ASCII this regular expression finds the same words.
    if (PLAIN.test(text)) return text.toLowerCase().match(/[a-z\d]+/g) ?? [];
    const folded = text
      .normalize("NFKD")
      .replace(/[\u0300-\u036f]/g, "")
      .normalize("NFC")
      .toLowerCase();
    const words = Array.from(segmenter.segment(folded.replace(/\p{P}/gu, " ")), ({ segment }) => segment);
    return words.filter((word) => word.trim());
  }
  return new Index<Entry>({
    fields: ["text"],
    tokenize,
    searchOptions: {
      tokenize: (query) => union(tokenize(query)).slice(0, MAX_QUERY_WORDS),
      prefix: (word) => !/^[a-z\d]{1,2}$/.test(word),
      fuzzy: (word) => /^\p{L}{4,20}$/u.test(word) && 1,
    },
  });
}
