import type { NostrEvent } from "@didactyl/signer-interface";
import { backoff, type Clock, pause, systemClock } from "@didactyl/util";
import type { Transport } from "../transport.ts";

const IN_FLIGHT = 10;
/** A relay is given up after this many batches in a row in which every event failed temporarily. */
const MAX_STALLS = 5;

export interface Delivery {
  relay: string;
  /** How many of the events it now has. */
  taken: number;
  /** Why it lacks the others. */
  reason?: string;
}

/**
 * Publishes to one relay the events that it does not hold, slowing down when it asks for that.
 *
 * @example
 * const { taken, reason } = await deliverEvents(transport, relay, events, { held: survey.held.get(relay) });
 */
export async function deliverEvents(
  transport: Transport,
  relay: string,
  events: NostrEvent[],
  { held = new Set(), clock = systemClock }: { held?: ReadonlySet<string>; clock?: Clock } = {},
): Promise<Delivery> {
  const waiting = events.filter(({ id }) => !held.has(id));
  let taken = events.length - waiting.length;
  let reason: string | undefined;
  for (let stalls = 0; waiting.length > 0; ) {
    const batch = waiting.splice(0, IN_FLIGHT);
    const reports = await Promise.all(batch.map((event) => transport.publish(event, { relays: [relay] })));
    const failures = reports.map(({ failed }) => failed[0]);
    const again = batch.filter((_, at) => failures[at]?.temporary);
    taken += failures.filter((failure) => !failure).length;
    reason ??= failures.find((failure) => failure && !failure.temporary)?.reason;
    stalls = again.length === batch.length ? stalls + 1 : 0;
    if (stalls === MAX_STALLS) return { relay, taken, reason: failures[0]?.reason };
    waiting.unshift(...again);
    if (again.length > 0) await pause(clock, backoff(stalls), new AbortController().signal);
  }
  return { relay, taken, reason };
}
