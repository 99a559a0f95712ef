// Catching up after a reconnect without fetching again what the relay has already sent.
//
// `since` cannot do that for gift wraps: one that was sent a second ago may be dated two days back, and NIP-01 has
// neither an order of arrival nor a way to leave out ids. But a REQ can hold several filters. So we note the seconds
// for which the relay has sent events, and ask only for the ranges between them. With nothing new, no event comes back.
//
// That misses a new event that is dated in the very second of a known one. A full walk follows later to find those.
//
// A relay under load can fail to pass on a live event and keep the connection, so catch-ups also come by the hour.

import type { NostrEvent } from "@didactyl/signer-interface";
import { type Clock, elapsed, HOUR, MINUTE, seconds } from "@didactyl/util";
import type { Filter } from "../transport.ts";
import { fetchPage, sizeOf, type Walk, type WalkResult, walkPages } from "./pages.ts";

/** Below this size, fetching the events again costs about as much as asking around them. */
const MIN_SAVED_CHARACTERS = 16_000;
const MAX_SKIPPED_SECONDS = 500;
/** With this many seconds known, most would be fetched again anyway, so every walk is a full one. */
const MAX_KNOWN = 1000;
const FILTERS_PER_REQUEST = 10;
/** An answer of this many events may have been capped. */
const SMALLEST_CAP = 5;
const CATCH_UP_MS = HOUR * 1000;
const FULL_WALK_MS = 6 * HOUR * 1000;
/** If something was sent while we were away, more may have been, so the full walk comes sooner. */
const FULL_WALK_AFTER_NEWS_MS = 60_000;

/** The catch-ups of one subscription on one relay. */
export interface Resume {
  /** Call for each live event that was handled, so that it too is not fetched again. */
  note(event: NostrEvent): void;
  /**
   * Like `walkPages`. After a walk that went through, `againInMs` says when to call it again. `hasNews` tells whether
   * the walk brought an event that the subscription wanted.
   */
  catchUp(walk: Walk, filter: Filter, hasNews: () => boolean): Promise<WalkResult & { againInMs?: number }>;
}

/** The filter, split into the ranges that lie between these seconds. */
function around(filter: Filter, skipped: number[]): Filter[] {
  const ends = skipped.toSorted((a, b) => a - b);
  const starts = [filter.since ?? 0, ...ends.map((second) => second + 1)];
  return starts.flatMap((since, index) => {
    const end = ends[index];
    return end === undefined ? { ...filter, since } : since < end ? { ...filter, since, until: end - 1 } : [];
  });
}

async function walkRanges(walk: Walk, ranges: Filter[]): Promise<WalkResult> {
  let whole = true;
  for (let at = 0; at < ranges.length && !walk.enough(); at += FILTERS_PER_REQUEST) {
    const asked = ranges.slice(at, at + FILTERS_PER_REQUEST);
    const { events, refusal } = await fetchPage(walk.link, asked, walk.clock);
    if (refusal) return { refusal, whole: false };
    const span = { ...asked.at(-1), since: asked[0]?.since };
    for (const event of events) await walk.take(event, span);
    if (events.length < SMALLEST_CAP) continue;
    const paged = await walkPages(walk, span);
    if (paged.refusal) return paged;
    whole &&= paged.whole;
  }
  return { refusal: undefined, whole };
}

export function createResume(clock: Clock): Resume {
  /** For each second that the relay has sent whole, the size of its largest event. */
  let known = new Map<number, number>();
  /** Some relays limit the filters of one REQ, and khatru those of one minute. They are not asked this way again. */
  let wasRefused = false;
  /** By `elapsed`. The first walk is a full one. */
  let fullWalkAt = Number.NEGATIVE_INFINITY;

  function secondsToSkip({ since = 0 }: Filter): number[] {
    known = new Map([...known].filter(([second]) => second >= since));
    const saved = [...known.values()].reduce((sum, size) => sum + size, 0);
    const isWorthIt =
      !wasRefused && saved >= MIN_SAVED_CHARACTERS && known.size < MAX_KNOWN && elapsed(clock) < fullWalkAt;
    const largestFirst = isWorthIt ? [...known].sort(([, a], [, b]) => b - a) : [];
    return largestFirst.slice(0, MAX_SKIPPED_SECONDS).map(([second]) => second);
  }

  function noteIn(sizes: Map<number, number>, event: NostrEvent): void {
    const { created_at: second } = event;
    // More events may still join a second that has only just passed.
    if (second > seconds(clock) - MINUTE || sizes.size >= MAX_KNOWN) return;
    sizes.set(second, Math.max(sizeOf(event), sizes.get(second) ?? 0));
  }

  return {
    note: (event) => noteIn(known, event),
    async catchUp(given, filter, hasNews) {
      // Kept apart until the walk has ended, since a page can stop in the middle of a second.
      const found = new Map<number, number>();
      async function take(event: NostrEvent, asked: Filter): Promise<boolean> {
        const isTaken = await given.take(event, asked);
        if (isTaken) noteIn(found, event);
        return isTaken;
      }
      const walk = { ...given, take };
      const skipped = secondsToSkip(filter);
      const partial = skipped.length > 0 ? await walkRanges(walk, around(filter, skipped)) : undefined;
      wasRefused ||= Boolean(partial?.refusal) && !walk.link.ended.aborted;
      const result = partial && !partial.refusal ? partial : await walkPages(walk, filter);
      if (result.refusal || walk.enough()) return result;
      for (const [second, size] of found) known.set(second, size);
      if (result !== partial) {
        fullWalkAt = Number.POSITIVE_INFINITY;
        return { ...result, againInMs: wasRefused || known.size >= MAX_KNOWN ? FULL_WALK_MS : CATCH_UP_MS };
      }
      fullWalkAt = Math.min(fullWalkAt, elapsed(clock) + (hasNews() ? FULL_WALK_AFTER_NEWS_MS : FULL_WALK_MS));
      return { ...result, againInMs: Math.min(CATCH_UP_MS, fullWalkAt - elapsed(clock)) };
    },
  };
}
