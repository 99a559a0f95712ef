import type { Match, Search } from "@didactyl/core/search";
import type { Block, Entry } from "./format.ts";
import { createEntryList } from "./store.ts";

/** Each method takes the blocks of every record, the newest record first. */
export interface MemorySearch {
  /** Newest first. */
  all(records: Block[][]): Entry[];
  /** Best first, and of two equal matches the newer. */
  find(records: Block[][], query: string): Promise<Entry[]>;
  /** What a message is plainly about. Foreign entries are not in its index, so they cannot even change the order. */
  related(records: Block[][], message: string): Promise<Match<Entry>[]>;
}

export function createMemorySearch(): MemorySearch {
  const all = createEntryList();
  const clean = createEntryList(({ foreign }) => !foreign);
  const indexes: { clean?: Search<Entry>; mixed?: Search<Entry> } = {};

  async function index(which: keyof typeof indexes): Promise<Search<Entry>> {
    const { createSearch } = await import("@didactyl/core/search");
    indexes[which] ??= createSearch();
    return indexes[which];
  }

  return {
    all,
    async find(records, query) {
      // One index serves both for as long as nothing is foreign.
      const isClean = clean(records).length === all(records).length;
      const search = await index(isClean ? "clean" : "mixed");
      return (await search.find(isClean ? clean(records) : all(records), query)).map(({ item }) => item);
    },
    related: async (records, message) => (await index("clean")).related(clean(records), message),
  };
}
