// Repairs a relay that refused or lost our events while it stayed connected, which sync.ts would notice only at its
// next full comparison.
//
// We track which version of each event a relay has shown or accepted. A check asks it for the smallest of those by id
// (NIP-01). If that one is gone, all are taken to be gone. Then the relay is sent whatever it lacks.

import type { NostrEvent } from "@didactyl/signer-interface";
import type { Network } from "../network.ts";
import { addressKey, addressOf, type Mirror } from "./mirror.ts";

/** A check stops sending after this many refusals. */
const MAX_REFUSALS = 3;

/** Tracks what each relay holds, and sends it what it lacks. */
export interface Repair {
  /** Notes that the relay sent us this event. */
  saw(relay: string, event: NostrEvent): void;
  /** Checks and repairs one relay. If it lacks nothing, that takes one query for one small event. */
  check(relay: string): Promise<void>;
}

export function createRepair({ transport, outbox, stopping }: Network, mirror: Mirror): Repair {
  /** By relay and address: the id of the version that the relay has shown or accepted. */
  const holdings = new Map<string, Map<string, string>>();
  /** Relays that failed the last spot check. One that accepts events and keeps none is refilled only once. */
  const failedCheck = new Set<string>();
  const keyOf = (event: NostrEvent): string => addressKey(addressOf(event));
  const nextStart = new Map<string, number>();

  function heldBy(relay: string): Map<string, string> {
    const held = holdings.get(relay) ?? new Map<string, string>();
    holdings.set(relay, held);
    return held;
  }

  async function spotCheck(relay: string, held: Map<string, string>): Promise<void> {
    const [sample] = mirror
      .all()
      .filter((event) => held.get(keyOf(event)) === event.id)
      .sort((a, b) => a.content.length - b.content.length || a.tags.length - b.tags.length);
    if (!sample) return;
    const { events, answered } = await transport.query([{ ids: [sample.id] }], { relays: [relay] });
    if (events.length > 0) failedCheck.delete(relay);
    else if (answered.length > 0 && !failedCheck.has(relay)) {
      failedCheck.add(relay);
      held.clear();
    }
  }

  return {
    saw(relay, event) {
      if (mirror.get(addressOf(event))?.id === event.id) heldBy(relay).set(keyOf(event), event.id);
    },
    async check(relay) {
      const held = heldBy(relay);
      await spotCheck(relay, held);
      const lacking = mirror.all().filter((event) => held.get(keyOf(event)) !== event.id);
      // The starting point moves on, so that events which the relay will never take do not block the rest.
      const first = (nextStart.get(relay) ?? 0) % Math.max(1, lacking.length);
      let refusals = 0;
      for (const event of [...lacking.slice(first), ...lacking.slice(0, first)]) {
        if (refusals >= MAX_REFUSALS || stopping.aborted) break;
        if (mirror.get(addressOf(event)) !== event || outbox.isHeld(keyOf(event))) continue;
        const { answered } = await transport.publish(event, { relays: [relay] });
        if (answered.length > 0) held.set(keyOf(event), event.id);
        else refusals++;
      }
      nextStart.set(relay, first + refusals);
    },
  };
}
