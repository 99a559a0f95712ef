// Has one relay search for words (NIP-50).
import type { Filter, Host } from "@didactyl/nostr";
import { matchesSearch, relaySearchesFor } from "@didactyl/nostr/reading";
import type { NostrEvent } from "@didactyl/signer-interface";
import { elapsed, seconds } from "@didactyl/util";
import { chunked } from "./filters.ts";
import { type Answer, ROUND_EVENTS, ROUND_MS, SCAN_MS, type ScanOptions, scan } from "./scan.ts";

/** Enough to tell whether a relay searches. */
const TRIAL_EVENTS = 20;
/** No relay is taken to cap its results below this. */
const SMALLEST_CAP = 5;
/** Relays limit the requests that one connection may have open. */
const AT_ONCE = 4;
const MAX_ALTERNATIVES = 8;

/**
 * All that a relay finds for a filter. It gives its best matches and not its newest, and may cap them without saying
 * so, so paging by date would skip some. A span whose answer may be capped is halved instead, the newer half first.
 */
async function searchThrough(
  host: Host,
  relay: string,
  filter: Filter,
  options: ScanOptions & { deadline: number },
): Promise<Answer> {
  const { accepts, wanted, maxRead, signal, deadline } = options;
  const seen = new Set<string>();
  const events: NostrEvent[] = [];
  const answer: Answer = { answered: [relay], failed: [], events };
  const spans: Pick<Filter, "since" | "until">[] = [{}];
  let largest = SMALLEST_CAP;
  for (let span = spans.pop(); span; span = spans.pop()) {
    const asked = { ...filter, ...span, limit: ROUND_EVENTS };
    const stoppedAt = asked.until ?? seconds(host.clock);
    const hasEnough = events.filter(({ created_at }) => created_at > stoppedAt).length >= wanted;
    if (hasEnough || seen.size >= maxRead || elapsed(host.clock) >= deadline) return { ...answer, stoppedAt };
    const round = await host.transport.query([asked], { relays: [relay], deadlineMs: ROUND_MS, signal });
    events.push(...round.events.filter((event) => !seen.has(event.id) && seen.add(event.id) && accepts(event)));
    if (round.answered.length === 0) return { ...round, events };
    if (round.events.length < largest) continue;
    largest = round.events.length;
    const middle = round.events[largest >> 1]?.created_at ?? 0;
    // The newer half must be narrower than the span, also when most of the events are of its first second.
    const cut = Math.max(middle, (asked.since ?? 0) + 1);
    if (asked.until !== undefined && cut > asked.until) answer.isCrowded ||= largest >= TRIAL_EVENTS;
    else spans.push({ ...span, until: cut - 1 }, { ...span, since: cut });
  }
  return answer;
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
  const alternatives = relaySearchesFor(search);
  if (alternatives.length > MAX_ALTERNATIVES || alternatives.includes(""))
    return [await scan(host, relay, withoutWords, options)];
  const searches = alternatives.flatMap((words) => chunked({ ...withoutWords, search: words }));
  const trials = searches.map((each) => ({ ...each, limit: TRIAL_EVENTS }));
  const trial = await host.transport.query(trials, { relays: [relay], signal });
  const events = trial.events.filter(accepts);
  const hasAnswered = trial.answered.length > 0;
  if (hasAnswered ? isListed && trial.events.length === 0 : !isOurs) return [{ ...trial, events }];
  // A search may also find other forms of a word, so not all of its results need match as we do.
  const matching = trial.events.filter((event) => alternatives.some((words) => matchesSearch(words, event)));
  const doesSearch = hasAnswered && matching.length * 2 > trial.events.length;
  if (!doesSearch) return [{ answered: [], failed: [], events }, await scan(host, relay, withoutWords, options)];
  const answers: Answer[] = [{ ...trial, events }];
  const deadline = elapsed(host.clock) + SCAN_MS;
  for (let at = 0; at < searches.length && trial.events.length >= SMALLEST_CAP; at += AT_ONCE) {
    const some = searches.slice(at, at + AT_ONCE);
    answers.push(
      ...(await Promise.all(some.map((each) => searchThrough(host, relay, each, { ...options, deadline })))),
    );
  }
  return answers;
}
