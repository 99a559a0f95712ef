import type { NostrEvent } from "@didactyl/signer-interface";
import { backoff, type Clock, pause, systemClock } from "@didactyl/util";
import { hasVersions } from "../events.ts";
import { meaningOf } from "../relay/reasons.ts";
import type { Failure, Transport } from "../transport.ts";

/** A relay is given up after one event has failed this often for a passing reason. */
const MAX_TRIES = 5;
/** How long a relay that names its limit may take nothing. khatru allows two writes every three minutes. */
const LIMIT_PATIENCE_MS = 15 * 60_000;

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

  async function publish(event: NostrEvent): Promise<Failure | undefined> {
    const patience = new AbortController();
    const cancel = clock.after(LIMIT_PATIENCE_MS, () => patience.abort());
    let limit: string | undefined;
    function onDelay(why: string): void {
      limit ??= why;
      if (!isLimited) onLimited?.(events.length - taken);
      isLimited = true;
    }
    const { signal } = patience;
    const { failed } = await transport.publish(event, { relays: [relay], signal, onDelay }).finally(cancel);
    return failed[0] && signal.aborted ? { relay, reason: limit ?? "timed out", temporary: true } : failed[0];
  }

  for (const event of waiting) {
    let failure = await publish(event);
    for (let tries = 1; failure?.temporary && meaningOf(failure.reason) !== "rate" && tries < MAX_TRIES; tries++) {
      await pause(clock, backoff(tries), new AbortController().signal);
      failure = await publish(event);
    }
    if (!failure) taken++;
    else if (failure.temporary || meaningOf(failure.reason) === "banned")
      return { relay, taken, reason: failure.reason };
    else reason ??= failure.reason;
  }
  return { relay, taken, reason };
}
