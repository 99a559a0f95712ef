// Reads one relay's events for a filter, newest first, and keeps those that match. This is how words are found on a
// relay that has no search of its own (NIP-50), and how a long span is read past a relay's cap on one answer.
import type { Filter, Host, Report } from "@didactyl/nostr";
import type { NostrEvent } from "@didactyl/signer-interface";
import { elapsed, seconds } from "@didactyl/util";
import { chunked } from "./filters.ts";

export const ROUND_EVENTS = 500;
/** For a second that holds more events than a round. */
const CROWDED_ROUND_EVENTS = 5000;
/** A relay that sends nothing in a round is given up. */
export const ROUND_MS = 6000;
export const SCAN_MS = 20_000;

/** What one relay gave. */
export interface Answer extends Report {
  events: NostrEvent[];
  /** Events of this date or older were left unread. */
  stoppedAt?: number;
  isCrowded?: boolean;
}

export interface ScanOptions {
  accepts(event: NostrEvent): boolean;
  /** It stops once this many of the newest matches are certain, or it has read `maxRead` events. */
  wanted: number;
  maxRead: number;
  signal: AbortSignal;
}

/** What is left of a filter after a round that gave these events. */
function restOf(filter: Filter, events: NostrEvent[], hasAnswered: boolean): { rest?: Filter; skips?: boolean } {
  const authors = filter.authors && new Set(filter.authors);
  const dates = events.flatMap(({ pubkey, created_at }) => (authors?.has(pubkey) === false ? [] : created_at));
  const oldest = dates.at(-1);
  if (hasAnswered && dates.length < (filter.limit ?? 0)) return {};
  if (oldest === undefined) return { rest: filter };
  if (oldest !== filter.until) return { rest: { ...filter, until: oldest, limit: ROUND_EVENTS } };
  if (filter.limit === ROUND_EVENTS) return { rest: { ...filter, limit: CROWDED_ROUND_EVENTS } };
  const isLast = oldest <= (filter.since ?? 0);
  return { rest: isLast ? undefined : { ...filter, until: oldest - 1, limit: ROUND_EVENTS }, skips: true };
}

export async function scan(host: Host, relay: string, filter: Filter, options: ScanOptions): Promise<Answer> {
  const { accepts, wanted, maxRead, signal } = options;
  const deadline = elapsed(host.clock) + SCAN_MS;
  const seen = new Set<string>();
  const events: NostrEvent[] = [];
  let open = chunked({ ...filter, limit: ROUND_EVENTS });
  let isCrowded = false;
  for (;;) {
    const round = await host.transport.query(open, { relays: [relay], page: true, deadlineMs: ROUND_MS, signal });
    const fresh = round.events.filter(({ id }) => !seen.has(id) && seen.add(id));
    events.push(...fresh.filter(accepts));
    const hasAnswered = round.answered.length > 0;
    const left = open.map((each) => restOf(each, round.events, hasAnswered));
    open = left.flatMap(({ rest }) => rest ?? []);
    isCrowded ||= round.isCrowded || left.some(({ skips }) => skips);
    const answer = { answered: [relay], failed: [], events, isCrowded };
    if (open.length === 0) return answer;

    const stoppedAt = Math.max(...open.map(({ until }) => until ?? seconds(host.clock)));
    const isOnlySlow = fresh.length > 0 && round.failed.every(({ unanswered }) => unanswered);
    if (!hasAnswered && !isOnlySlow) return { ...round, events, stoppedAt: seen.size > 0 ? stoppedAt : undefined };
    const hasEnough = events.filter(({ created_at }) => created_at >= stoppedAt).length >= wanted;
    if (hasEnough || seen.size >= maxRead || elapsed(host.clock) >= deadline) return { ...answer, stoppedAt };
  }
}
