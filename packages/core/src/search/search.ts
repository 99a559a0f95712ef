import { keyedQueue } from "@didactyl/util";
import MiniSearch, { type SearchResult } from "minisearch";
import { createVocabulary } from "./vocabulary.ts";
import { keywordsOf } from "./words.ts";

const MAX_QUERY_WORDS = 24;
/** Of a long message, only the start is looked at. */
const MAX_QUERY_CHARACTERS = 2000;
/** Indexing lets other work run after this many items. */
const CHUNK = 500;
/**
 * A search takes time for each occurrence of its words. Past this many, the commonest words are left out, which say the
 * least. The two rarest always stay.
 */
const MAX_OCCURRENCES = 3000;
/** A word is rare if no more than this many items hold it, or this share of them. */
const RARE = { items: 3, share: 0.005 };

export interface Searchable {
  id: string;
  text: string;
}

export interface Match<Item> {
  item: Item;
  /** Its place among the items that were searched. */
  position: number;
  score: number;
}

/**
 * Both methods rank by BM25, best first, and of two equal matches the earlier item. Ids must be unique. The index is
 * kept between calls: pass the same array to say that nothing has changed.
 */
export interface Search<Item> {
  /** The items that hold any word of the query: in any English form, inside a longer word, or with a one-letter slip. */
  find(items: Item[], query: string): Promise<Match<Item>[]>;
  /** Only the items that a message is plainly about: those that hold a rare word of it, or more than half of its words. */
  related(items: Item[], message: string): Promise<Match<Item>[]>;
}

/**
 * A full-text search in memory, for any script. Case and accents are ignored.
 *
 * @example
 * const search = createSearch();
 * const [best] = await search.find([{ id: "1", text: "Zahnarzttermin am Montag" }], "Termin");
 */
export function createSearch<Item extends Searchable>(): Search<Item> {
  const vocabulary = createVocabulary();
  const index = new MiniSearch<Item>({ fields: ["text"], tokenize: vocabulary.termsOf, processTerm: (term) => term });
  const indexed = new Map<string, Item>();
  const queue = keyedQueue();
  let latest: Item[] = [];
  let positions = new Map<string, number>();

  async function update(items: Item[]): Promise<void> {
    if (items === latest) return;
    positions = new Map(items.map(({ id }, position) => [id, position]));
    for (const old of indexed.values()) {
      if (items[positions.get(old.id) ?? -1]?.text === old.text) continue;
      index.remove(old);
      vocabulary.count(old.text, -1);
      indexed.delete(old.id);
    }
    const added = items.filter(({ id }) => !indexed.has(id));
    for (const { text } of added) vocabulary.count(text, 1);
    await index.addAllAsync(added, { chunkSize: CHUNK });
    for (const item of added) indexed.set(item.id, item);
    latest = items;
  }

  /** For each keyword of the query, the terms that stand for it. */
  const expand = (query: string, strict: boolean): Map<string, number>[] =>
    keywordsOf(query.slice(0, MAX_QUERY_CHARACTERS), MAX_QUERY_WORDS, !strict).map((word) =>
      vocabulary.expand(word, strict),
    );

  function withoutCommonest(keywords: Map<string, number>[]): Map<string, number>[] {
    const counted = keywords.map((terms) => ({ terms, uses: vocabulary.usesOf(terms.keys()) }));
    const kept: Map<string, number>[] = [];
    let [occurrences, occurring] = [0, 0];
    for (const { terms, uses } of counted.sort((a, b) => a.uses - b.uses)) {
      occurrences += uses;
      if (uses > 0 && ++occurring > 2 && occurrences > MAX_OCCURRENCES) break;
      kept.push(terms);
    }
    return kept;
  }

  function look(keywords: Map<string, number>[], allowsSlips: boolean): SearchResult[] {
    const weights = new Map(
      withoutCommonest(keywords)
        .flatMap((terms) => [...terms])
        .sort(([, a], [, b]) => a - b),
    );
    return index.search("", {
      tokenize: () => [...weights.keys()],
      boostTerm: (term) => weights.get(term) ?? 1,
      fuzzy: (term) => allowsSlips && weights.get(term) === 1 && /^\p{L}{4,20}$/u.test(term) && 1,
      weights: { fuzzy: 0.2, prefix: 0 },
    });
  }

  function ranked(results: SearchResult[]): Match<Item>[] {
    const matches: Match<Item>[] = [];
    for (const { id, score, queryTerms } of results) {
      const position = positions.get(id) ?? -1;
      const item = latest[position];
      // The library multiplies by the number of terms that matched, which lets common words outweigh a telling one.
      if (item) matches.push({ item, position, score: score / queryTerms.length });
    }
    return matches.sort((a, b) => b.score - a.score || a.position - b.position);
  }

  function plainlyAbout(keywords: Map<string, number>[]): SearchResult[] {
    const results = look(keywords, false);
    const holders = keywords.map((terms) => results.filter(({ queryTerms }) => queryTerms.some((t) => terms.has(t))));
    const few = Math.max(RARE.items, latest.length * RARE.share);
    // A rare word is worth more than half of the words.
    const points = new Map<SearchResult, number>();
    for (const holding of holders) {
      const worth = holding.length <= few ? keywords.length : 1;
      for (const result of holding) points.set(result, (points.get(result) ?? 0) + worth);
    }
    return results.filter((result) => (points.get(result) ?? 0) > keywords.length / 2);
  }

  const answer = (items: Item[], results: () => SearchResult[]): Promise<Match<Item>[]> =>
    queue.run("", () => update(items).then(() => ranked(results())));

  return {
    find: (items, query) => answer(items, () => look(expand(query, false), true)),
    related: (items, message) => answer(items, () => plainlyAbout(expand(message, true))),
  };
}
