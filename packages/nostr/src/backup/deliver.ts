import type { NostrEvent } from "@didactyl/signer-interface";
import { backoff, type Clock, pause, systemClock } from "@didactyl/util";
import { hasVersions } from "../events.ts";
import type { Transport } from "../transport.ts";

const IN_FLIGHT = 10;
/** A relay is given up after this many batches in a row in which every event failed temporarily. */
const MAX_STALLS = 5;
/** How long a relay that names its limit may take nothing. khatru allows two writes every three minutes. */
const LIMIT_PATIENCE_MS = 10 * 60_000;

export interface Delivery {
  relay: string;
  /** How many of the events it now has. */
  taken: number;
  /** Why it lacks the others. */
  reason?: string;
}

export interface DeliveryOptions {
  /** The ids that the relay has already. */
  held?: ReadonlySet<string>;
  clock?: Clock;
  /** Called once, when the relay first asks us to slow down, with the number of events that are still to go. */
  onLimited?(left: number): void;
}

/**
 * Publishes to one relay the events that it does not hold. Replaceable events go first, since they are the agent's
 * state. It waits out a write limit for as long as the relay takes something now and then, and stops at a ban.
 *
 * @example
 * const { taken, reason } = await deliverEvents(transport, relay, events, { held: survey.held.get(relay) });
 */
export async function deliverEvents(
  transport: Transport,
  relay: string,
  events: NostrEvent[],
  { held = new Set(), clock = systemClock, onLimited }: DeliveryOptions = {},
): Promise<Delivery> {
  const waiting = events.filter(({ id }) => !held.has(id)).sort((a, b) => +hasVersions(b) - +hasVersions(a));
  let taken = events.length - waiting.length;
  let reason: string | undefined;
  let isLimited = false;
  let progressAt = clock.now();
  for (let stalls = 0, width = 1; waiting.length > 0; width = isLimited ? 1 : Math.min(width + 1, IN_FLIGHT)) {
    const batch = waiting.splice(0, width);
    const reports = await Promise.all(batch.map((event) => transport.publish(event, { relays: [relay] })));
    const failures = reports.map(({ failed }) => failed[0]);
    const saying = (word: RegExp): string | undefined =>
      failures.find((each) => each && word.test(each.reason))?.reason;
    const again = batch.filter((_, at) => failures[at]?.temporary);
    taken += failures.filter((failure) => !failure).length;
    reason ??= failures.find((failure) => failure && !failure.temporary)?.reason;
    waiting.unshift(...again);

    const ban = saying(/\bbanned:/);
    if (ban) return { relay, taken, reason: ban };
    const limit = saying(/\brate-limited\b/);
    if (limit && !isLimited) onLimited?.(waiting.length);
    isLimited ||= limit !== undefined;
    stalls = again.length === batch.length ? stalls + 1 : 0;
    if (stalls === 0) progressAt = clock.now();
    const isHopeless = limit ? clock.now() - progressAt > LIMIT_PATIENCE_MS : stalls >= MAX_STALLS;
    if (isHopeless) return { relay, taken, reason: failures[0]?.reason };
    if (again.length > 0) await pause(clock, backoff(stalls), new AbortController().signal);
  }
  return { relay, taken, reason };
}
