import { type Host, relayListsIn } from "@didactyl/nostr";
import { MINUTE, union } from "@didactyl/util";
import QuickLRU from "quick-lru";
import { RELAY_LIST } from "../shared/kinds.ts";
import { ownRelays } from "../shared/reports.ts";
import { chunked } from "./filters.ts";
import { isVisible } from "./visibility.ts";

const CACHE_MS = 10 * MINUTE * 1000;
/**
 * With up to this many authors, each one's relay list is looked up separately, and all of their relays are asked. With
 * more, the lists are fetched together, and only enough relays to cover everyone are asked.
 */
const FEW_AUTHORS = 3;
const RELAYS_PER_AUTHOR = 4;
const MAX_RELAYS = 16;
const DEADLINE_MS = 6000;

export interface Plan {
  /** Relays other than ours, each with the authors to ask it about. */
  relays: Map<string, string[]>;
  /** How many authors may publish only on relays that are not asked. */
  missed: number;
  /** The authors are so few that no relay of theirs was spared. */
  isEveryRelay: boolean;
}

/** `dead` are relays that have just failed. The authors' others are chosen in their place. */
export type Planner = (authors: string[], signal: AbortSignal, dead?: string[]) => Promise<Plan>;

/** Chooses which of the authors' own relays (NIP-65) to ask. */
export function createRelayPlanner(host: Host): Planner {
  const cache = new QuickLRU<string, { at: number; urls: string[] }>({ maxSize: 5000 });

  async function listsOfFew(authors: string[]): Promise<(string[] | undefined)[]> {
    const lists = await Promise.allSettled(authors.map((author) => host.directory.listsOf(author)));
    return lists.map((each) => (each.status === "fulfilled" ? each.value.write : undefined));
  }

  async function listsOfMany(authors: string[], signal: AbortSignal): Promise<(string[] | undefined)[]> {
    const at = host.clock.now();
    const stale = authors.filter((author) => at - (cache.get(author)?.at ?? Number.NEGATIVE_INFINITY) > CACHE_MS);
    if (stale.length > 0) {
      const filters = chunked({ kinds: [RELAY_LIST], authors: stale });
      const { events, answered, failed } = await host.transport.query(filters, {
        relays: host.directory.searched(),
        patient: true,
        page: true,
        deadlineMs: DEADLINE_MS,
        signal,
      });
      // "Has no list" is remembered only when every relay has said so.
      const absent = { at: failed.length > 0 ? Number.NEGATIVE_INFINITY : at, urls: [] };
      if (answered.length > 0) for (const author of stale) cache.set(author, { ...absent, urls: urlsOf(author) ?? [] });
      for (const event of events.toReversed()) {
        if (isVisible(host, event)) cache.set(event.pubkey, { at, urls: relayListsIn([event]).write });
      }
    }
    return authors.map(urlsOf);
  }

  const urlsOf = (author: string): string[] | undefined => cache.get(author)?.urls;

  return async (authors, signal, dead = []) => {
    const few = authors.length <= FEW_AUTHORS && dead.length === 0;
    const lists = await (few ? listsOfFew(authors) : listsOfMany(authors, signal));
    const own = ownRelays(host);
    const writers = new Map<string, string[]>();
    const uncovered = new Set<string>();
    authors.forEach((author, at) => {
      const urls = lists[at]?.filter((url) => !dead.includes(url));
      if (!urls || (urls.length > 0 && !urls.some((url) => own.includes(url)))) uncovered.add(author);
      for (const url of urls?.filter((each) => !own.includes(each)).slice(0, RELAYS_PER_AUTHOR) ?? []) {
        writers.set(url, [...(writers.get(url) ?? []), author]);
      }
    });
    const relays = cover(writers, uncovered, few);
    return { relays, missed: uncovered.size, isEveryRelay: few };
  };
}

/** The authors whom a plan gives no relay, or only dead ones. */
export function unserved(authors: string[], { relays }: Plan, dead: string[]): string[] {
  const served = new Set([...relays].flatMap(([url, keys]) => (dead.includes(url) ? [] : keys)));
  return authors.filter((key) => !served.has(key));
}

/** Relays for a subscription. Each is tried first. One that fails stays, as it may come back, and gets stand-ins. */
export function createWatchPlanner(host: Host): (authors: string[], signal: AbortSignal) => Promise<Plan["relays"]> {
  const plan = createRelayPlanner(host);
  return async (authors, signal) => {
    const first = await plan(authors, signal);
    if (first.isEveryRelay || first.relays.size === 0) return first.relays;
    const trial = [{ kinds: [RELAY_LIST], limit: 1 }];
    const { failed } = await host.transport.query(trial, { relays: [...first.relays.keys()], patient: true, signal });
    const dead = failed.map(({ relay }) => relay);
    const second = await plan(dead.length > 0 ? unserved(authors, first, dead) : [], signal, dead);
    for (const [url, keys] of second.relays) first.relays.set(url, union(first.relays.get(url), keys));
    return first.relays;
  };
}

/** Greedy set cover: takes the relay with the most uncovered authors, and strikes them from `uncovered`. */
function cover(writers: Map<string, string[]>, uncovered: Set<string>, takeAll: boolean): Map<string, string[]> {
  const chosen = new Map<string, string[]>();
  while (chosen.size < MAX_RELAYS) {
    const [best] = [...writers]
      .filter(([url]) => !chosen.has(url))
      .map(([url, authors]) => ({ url, authors, gain: authors.filter((author) => uncovered.has(author)).length }))
      .sort((a, b) => b.gain - a.gain);
    if (!best || (best.gain === 0 && !takeAll)) break;
    chosen.set(best.url, best.authors);
    for (const author of best.authors) uncovered.delete(author);
  }
  return chosen;
}
