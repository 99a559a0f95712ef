// Clean text and foreign text are indexed apart. The clean index holds all that the admin typed, and the answers that
// were written out of sight of foreign text. So no foreign text decides which clean exchanges are found, or in what
// order, and a search that shows only those leaves its run clean.

import { createSearch, excerpt, type Search } from "@didactyl/core/search";
import type { Entry } from "./entry.ts";

/** An exchange gains this share of the score of the one before and after it, as a subject spans several messages. */
const NEIGHBOUR_SHARE = 0.3;
/** Exchanges that lie further apart are not one conversation. */
const NEIGHBOUR_MS = 3_600_000;
const MAX_RESULTS = 30;
/** The best few are shown at length. */
const LONG = { results: 2, characters: 1500 };
const SHORT_CHARACTERS = 400;

/** One result. */
export interface Found {
  date: string;
  /** What the admin typed. */
  admin?: string;
  you?: string;
  /** In place of `you`, for a summary of older exchanges. */
  summary?: string;
  /** `you` or `summary` is foreign. */
  foreign?: true;
}

interface Item {
  id: string;
  text: string;
  entry: Entry;
}

/** Finds exchanges, best first. With `withForeign`, or if nothing clean matches, foreign answers are searched too. */
export type SearchEntries = (
  entries: Entry[],
  query: string,
  withForeign: boolean,
) => Promise<{
  found: Found[];
  /** Foreign text is among them, or had a say in their order. */
  isForeign: boolean;
}>;

const months = new Intl.DateTimeFormat("en", { month: "long", year: "numeric", timeZone: "UTC" });
const dateOf = (at: number): Date => new Date(Math.abs(at) < 8e15 ? at : 0);

/** Each exchange once, newest first. Of a foreign exchange and its placeholder, the first says more. */
function distinct(entries: Entry[]): Entry[] {
  const byId = new Map<string, Entry>();
  for (const entry of entries) if (entry.foreign || !byId.has(entry.id)) byId.set(entry.id, entry);
  return [...byId.values()].sort((a, b) => b.at - a.at || (a.id < b.id ? -1 : 1));
}

const cleanPart = (entry: Entry): Entry[] =>
  !entry.foreign ? [entry] : entry.text ? [{ ...entry, answer: "", foreign: false }] : [];

async function ranked(search: Search<Item>, entries: Entry[], query: string): Promise<Entry[]> {
  // With its month, so that "in March" counts for something.
  const items = entries.map((entry) => ({
    id: entry.id,
    entry,
    text: `${entry.text}\n${entry.answer}\n${months.format(dateOf(entry.at))}`,
  }));
  const matches = await search.find(items, query);
  const scores = new Map(matches.map(({ position, score }) => [position, score]));
  const withNeighbours = matches.map(({ item: { entry }, position, score }) => {
    const near = [position - 1, position + 1].filter(
      (at) => Math.abs((entries[at]?.at ?? Number.NaN) - entry.at) < NEIGHBOUR_MS,
    );
    return { entry, score: near.reduce((sum, at) => sum + (scores.get(at) ?? 0) * NEIGHBOUR_SHARE, score) };
  });
  return withNeighbours
    .sort((a, b) => b.score - a.score)
    .slice(0, MAX_RESULTS)
    .map(({ entry }) => entry);
}

function foundOf({ at, kind, text, answer, foreign }: Entry, query: string, rank: number): Found {
  const length = rank < LONG.results ? LONG.characters : SHORT_CHARACTERS;
  return {
    date: `${dateOf(at).toISOString().slice(0, -8)}Z`,
    ...(text && { admin: excerpt(text, query, length) }),
    ...(answer && { [kind === "summary" ? "summary" : "you"]: excerpt(answer, query, length) }),
    ...(foreign && { foreign: true }),
  };
}

export function createEntrySearch(): SearchEntries {
  const [clean, mixed] = [createSearch<Item>(), createSearch<Item>()];
  return async (entries, query, withForeign) => {
    const all = distinct(entries);
    const hasForeign = all.some(({ foreign }) => foreign);
    let found = withForeign && hasForeign ? [] : await ranked(clean, all.flatMap(cleanPart), query);
    const isMixed = hasForeign && found.length === 0;
    if (isMixed) found = await ranked(mixed, all, query);
    return { found: found.map((entry, rank) => foundOf(entry, query, rank)), isForeign: isMixed && found.length > 0 };
  };
}
