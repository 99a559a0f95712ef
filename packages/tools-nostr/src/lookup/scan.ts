// Reads one relay's events for a filter, newest first, and keeps those that match. This is how words are found on a
// relay that has no search of its own (NIP-50), and how a long span is read past a relay's cap on one answer.
import type { Filter, Host, Report } from "@didactyl/nostr";
import { matchesSearch } from "@didactyl/nostr/reading";
import type { NostrEvent } from "@didactyl/signer-interface";
import { elapsed, seconds } from "@didactyl/util";
import { chunked } from "./filters.ts";

const ROUND_EVENTS = 500;
/** For a second that holds more events than a round. */
const CROWDED_ROUND_EVENTS = 5000;
/** A relay that sends nothing in a round is given up. */
const ROUND_MS = 6000;
const SCAN_MS = 20_000;
/** Enough to tell whether a relay searches. */
const TRIAL_EVENTS = 20;
const MAX_ALTERNATIVES = 8;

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

/**
 * Has a relay search, and reads it through if it does not. Relays without NIP-50 refuse `search`, ignore it, or answer
 * with nothing, so an empty answer is believed only of a relay that is listed for searches. A relay that gives no
 * answer is read through only if it is one of ours.
 */
export async function searchOn(
  host: Host,
  relay: string,
  { search = "", ...withoutWords }: Filter,
  options: ScanOptions & { isListed: boolean; isOurs: boolean },
): Promise<Answer[]> {
  const { signal, isListed, isOurs, accepts } = options;
  // NIP-50 has no OR, so each alternative is a search of its own.
  const searches = search.split(/\s+OR\s+/).map((words) => ({ ...withoutWords, search: words }));
  if (searches.length > MAX_ALTERNATIVES) return [await scan(host, relay, withoutWords, options)];
  const trials = searches.flatMap((each) => chunked({ ...each, limit: TRIAL_EVENTS }));
  const trial = await host.transport.query(trials, { relays: [relay], signal });
  const events = trial.events.filter(accepts);
  const hasAnswered = trial.answered.length > 0;
  if (hasAnswered ? isListed && trial.events.length === 0 : !isOurs) return [{ ...trial, events }];
  // A search may also find other forms of a word, so not all of its results need match as we do.
  const matching = trial.events.filter((event) => matchesSearch(search, event));
  const filters = hasAnswered && matching.length * 2 > trial.events.length ? searches : [withoutWords];
  const scans = await Promise.all(filters.map((filter) => scan(host, relay, filter, options)));
  return [{ answered: [], failed: [], events }, ...scans];
}
