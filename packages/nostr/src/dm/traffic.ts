import type { NostrEvent } from "@didactyl/signer-interface";
import QuickLRU from "quick-lru";
import { sizeOf } from "../relay/pages.ts";
import type { Runtime } from "../runtime.ts";
import type { Filter } from "../transport.ts";
import { GIFT_WRAP, LEGACY_DM, type Rumor, unseal, unwrap } from "./envelope.ts";
import { createThrottle } from "./throttle.ts";

export interface TrafficOptions {
  /** Whose messages to report, besides our own. */
  admits(sender: string): boolean;
  /** Gets a kind 4 as it is, still encrypted, or the rumor of a gift wrap. */
  onMessage(message: Rumor): void;
  /** A relay is heard again after a break, in which messages may have been missed. */
  onGap(): void;
}

/**
 * Reports the DMs to and from this key as they reach the relays, and fetches no stored ones. It is for a runtime that
 * only wants to know whether another is answering. Returns a function that stops it.
 *
 * @example
 * const stop = watchDmTraffic(network, { admits: () => true, onMessage: console.log, onGap() {} });
 */
export function watchDmTraffic(runtime: Omit<Runtime, "storage">, options: TrafficOptions): () => void {
  const { pubkey, signer, transport, clock } = runtime;
  const handled = new QuickLRU<string, true>({ maxSize: 1000 });
  const throttle = signer.local ? undefined : createThrottle(clock, options.onGap);
  const interrupted = new Set<string>();

  /** True if it held nothing to report. */
  async function read(event: NostrEvent): Promise<boolean> {
    const signed = event.kind === LEGACY_DM ? event : await unwrap(runtime, event).catch(() => undefined);
    if (!signed || !(signed.pubkey === pubkey || options.admits(signed.pubkey))) return true;
    const message = signed === event ? event : await unseal(runtime, signed).catch(() => undefined);
    if (message) options.onMessage(message);
    return false;
  }

  const filters: Filter[] = [
    { kinds: [LEGACY_DM, GIFT_WRAP], "#p": [pubkey] },
    { kinds: [LEGACY_DM], authors: [pubkey] },
  ];
  const stops = filters.map((filter) =>
    transport.subscribe({
      liveOnly: true,
      filter: () => filter,
      async onEvent(event) {
        if (handled.has(event.id)) return;
        handled.set(event.id, true);
        if (throttle && event.kind === GIFT_WRAP) await throttle.submit(() => read(event), sizeOf(event));
        else await read(event);
      },
      onInterrupted: (relay) => void interrupted.add(relay),
      onCaughtUp: (relay) => void (interrupted.delete(relay) && options.onGap()),
    }),
  );
  return () => {
    throttle?.stop();
    for (const stop of stops) stop();
  };
}
