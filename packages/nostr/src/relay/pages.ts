// Paging: getting all that a relay holds for a filter, although it caps each answer without saying so.
//
// NIP-01 has no cursor. A relay returns the newest events first, so we ask again with `until` set to the date of the
// oldest one received. A page can end in the middle of a second, so that second is asked for again, and some events
// arrive twice.
//
// If a page holds nothing but the `until` second, that second is "crowded": it may have more events than the relay will
// return. We then raise the limit, and after that split the filter by kind and by author. If events may still be
// missing, the result says `whole: false`.

import type { NostrEvent } from "@didactyl/signer-interface";
import { backoff, type Clock, elapsed, pause, timerSlot } from "@didactyl/util";
import { matches, newestFirst } from "../events.ts";
import type { Filter } from "../transport.ts";
import { type Link, withAuth } from "./link.ts";
import { meaningOf, type Refusal } from "./reasons.ts";

const PAGE_SIZE = 500;
/** Asked for when one second holds more than a page. Relays cut it to their own maximum. */
const CROWDED_PAGE_SIZE = 5000;
/** No relay is taken to cap its results below this. */
const SMALLEST_CAP = 5;
const MAX_PAGE_CHARACTERS = 32 * 1024 * 1024;
/** How long a relay may stay silent in the middle of a page. */
const SILENCE_MS = 6000;
const MAX_PAGE_MS = 60_000;

export interface Page {
  /** Unchecked, newest first. */
  events: NostrEvent[];
  refusal: Refusal;
}

/** Roughly the length of the event's JSON, without the cost of serialising it. */
export function sizeOf({ content, tags }: NostrEvent): number {
  return tags.reduce(
    (sum, tag) => tag.reduce((total, value) => total + value.length + 8, sum + 8),
    content.length + 300,
  );
}

/** Sends one REQ and collects its events up to EOSE. Tries up to three more times if the relay says it is busy. */
export async function fetchPage(link: Link, filter: Filter | Filter[], clock: Clock): Promise<Page> {
  const attempt = (): Promise<Page> =>
    new Promise((resolve) => {
      const events: NostrEvent[] = [];
      const started = elapsed(clock);
      let characters = 0;
      const silence = timerSlot(clock);
      const finish = (refusal: Refusal): void => {
        silence.clear();
        close();
        resolve({ events: events.sort(newestFirst), refusal });
      };
      const watch = (seen: number): void => {
        silence.set(SILENCE_MS, () => {
          if (events.length > seen && elapsed(clock) - started < MAX_PAGE_MS) watch(events.length);
          else finish({ reason: "timed out", temporary: true });
        });
      };
      const close = link.request(filter, {
        onEvent(event) {
          events.push(event);
          characters += sizeOf(event);
          // Relays send the newest first, so a page that we cut short is like one that they capped.
          if (characters > MAX_PAGE_CHARACTERS) finish(undefined);
        },
        onEose: () => finish(undefined),
        onClosed: finish,
      });
      watch(0);
    });
  for (let failures = 0; ; failures++) {
    const page = await withAuth(link, attempt, false);
    const reason = page.refusal?.reason ?? "";
    const isBusy = meaningOf(reason) === "rate" || (meaningOf(reason) === "unknown" && /^error\b/i.test(reason));
    if (failures === 3 || !isBusy) return page;
    await pause(clock, backoff(failures), link.ended);
  }
}

export interface WalkResult {
  refusal: Refusal;
  /** False if some events could not be fetched. */
  whole: boolean;
}

/** What `walkPages` needs from its caller. */
export interface Walk {
  link: Link;
  clock: Clock;
  /** Checks and handles one event, which may come again on a later page. True if it is genuine and matches. */
  take(event: NostrEvent, filter: Filter): Promise<boolean>;
  /** True ends the walk early. */
  enough(): boolean;
}

/** Hands `walk.take` every event that the relay holds for the filter, newest first. */
export async function walkPages(walk: Walk, filter: Filter): Promise<WalkResult> {
  let { until } = filter;
  let limit = Math.min(filter.limit ?? PAGE_SIZE, PAGE_SIZE);
  let whole = true;
  /** The last page, if it held one second only. If older events follow, the relay had capped that page. */
  let stuck: { second: number; size: number } | undefined;
  while (!walk.enough()) {
    const asked = { ...filter, until, limit };
    const { events, refusal } = await fetchPage(walk.link, asked, walk.clock);
    let oldest: number | undefined;
    for (const event of events) {
      if (await walk.take(event, asked)) oldest = event.created_at;
    }
    if (refusal) return { refusal, whole: false };
    // The next page starts at the oldest genuine event, so that a forged date cannot make us skip any. If the whole
    // page is forged, we go by its dates, since genuine events may follow.
    oldest ??= events.findLast((event) => matches(asked, event))?.created_at;
    if (oldest === undefined) break;
    if (stuck) {
      const second = await walkSecond(walk, filter, stuck);
      if (second.refusal) return second;
      whole &&= second.whole;
      stuck = undefined;
    }
    if (oldest !== until) until = oldest;
    else if (events.length >= limit && limit < CROWDED_PAGE_SIZE) limit = CROWDED_PAGE_SIZE;
    else {
      stuck = { second: oldest, size: events.length };
      if (oldest <= (filter.since ?? 0)) break;
      until = oldest - 1;
    }
  }
  // If the crowded second is the oldest, we cannot tell whether its page was capped. Try narrower filters in case it
  // was, but do not report events as missing.
  const last =
    stuck && stuck.size >= SMALLEST_CAP && !walk.enough() ? await walkSecond(walk, filter, stuck) : undefined;
  return { refusal: last?.refusal, whole };
}

/** NIP-01 cannot page within a second, so this asks for the second again in halves: by kind, then by author. */
async function walkSecond(walk: Walk, filter: Filter, crowd: { second: number; size: number }): Promise<WalkResult> {
  const field = (["kinds", "authors"] as const).find((name) => (filter[name]?.length ?? 0) > 1);
  const values = field && filter[field];
  if (!values) return { refusal: undefined, whole: false };
  let whole = true;
  for (const half of [values.slice(0, values.length >> 1), values.slice(values.length >> 1)]) {
    const narrower = { ...filter, [field]: half, since: crowd.second, until: crowd.second, limit: CROWDED_PAGE_SIZE };
    const { events, refusal } = await fetchPage(walk.link, narrower, walk.clock);
    for (const event of events) await walk.take(event, narrower);
    const deeper =
      !refusal && events.length >= crowd.size ? await walkSecond(walk, narrower, crowd) : { refusal, whole: true };
    if (deeper.refusal) return { refusal: deeper.refusal, whole: false };
    whole &&= deeper.whole;
  }
  return { refusal: undefined, whole };
}
