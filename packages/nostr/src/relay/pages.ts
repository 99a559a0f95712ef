import type { NostrEvent } from "@didactyl/signer-interface";
import { backoff, type Clock, pause } from "@didactyl/util";
import { matches, newestFirst } from "../events.ts";
import type { Filter } from "../transport.ts";
import { type Link, type Refusal, withAuth } from "./link.ts";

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

export function sizeOf({ content, tags }: NostrEvent): number {
  return tags.reduce(
    (sum, tag) => tag.reduce((total, value) => total + value.length + 8, sum + 8),
    content.length + 300,
  );
}

/** One REQ, up to its EOSE. A relay that is busy gets a few more tries. */
export async function fetchPage(link: Link, filter: Filter, clock: Clock): Promise<Page> {
  const attempt = (): Promise<Page> =>
    new Promise((resolve) => {
      const events: NostrEvent[] = [];
      const started = clock.now();
      let characters = 0;
      let cancelTimer = (): void => {};
      const finish = (refusal: Refusal): void => {
        cancelTimer();
        close();
        resolve({ events: events.sort(newestFirst), refusal });
      };
      const watch = (seen: number): void => {
        cancelTimer = clock.after(SILENCE_MS, () => {
          if (events.length > seen && clock.now() - started < MAX_PAGE_MS) watch(events.length);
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
    if (failures === 3 || !/^(rate-limited|error)\b/.test(page.refusal?.reason ?? "")) return page;
    await pause(clock, backoff(failures), link.ended);
  }
}

export interface Walk {
  link: Link;
  clock: Clock;
  /** Checks and handles one event, which may come again on a later page. True if it is genuine and matches. */
  take(event: NostrEvent, filter: Filter): Promise<boolean>;
  /** True ends the walk early. */
  enough(): boolean;
}

/**
 * Pages back through all that a relay holds for a filter. Relays cap results without saying so, and a page can
 * end in the middle of a second, so each page starts at the second in which the last one ended.
 */
export async function walkPages(walk: Walk, filter: Filter): Promise<{ refusal: Refusal; whole: boolean }> {
  let { until } = filter;
  let limit = Math.min(filter.limit ?? PAGE_SIZE, PAGE_SIZE);
  let whole = true;
  /** The size of a page that held one second only. If older events follow, the relay had capped it. */
  let stuck: { second: number; size: number } | undefined;
  while (!walk.enough()) {
    const asked = { ...filter, until, limit };
    const { events, refusal } = await fetchPage(walk.link, asked, walk.clock);
    let oldest: number | undefined;
    for (const event of events) {
      if (await walk.take(event, asked)) oldest = event.created_at;
    }
    if (refusal) return { refusal, whole: false };
    // A forgery's date never moves us past a genuine event, but a page of nothing else is not the end.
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
  // With nothing older there is no telling a full second from a capped one, so narrower filters get a try anyway.
  const last =
    stuck && stuck.size >= SMALLEST_CAP && !walk.enough() ? await walkSecond(walk, filter, stuck) : undefined;
  return { refusal: last?.refusal, whole };
}

/** NIP-01 cannot page within a second, so this asks for the second again in halves: by kind, then by author. */
async function walkSecond(
  walk: Walk,
  filter: Filter,
  crowd: { second: number; size: number },
): Promise<{ refusal: Refusal; whole: boolean }> {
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
