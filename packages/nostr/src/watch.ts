import { type Clock, elapsed, timerSlot } from "@didactyl/util";
import { ownRelayUrls, relayUrls } from "./address.ts";
import type { Subscription, Transport } from "./transport.ts";

const LONGEST_WAIT_MS = 20_000;

export interface Watch {
  /** Resolves once every relay has caught up or failed, or none has sent anything for `patienceMs`. */
  settled: Promise<void>;
  stop(): void;
}

/** Subscribes, and tells when the stored events are in, so that a start need not wait for a dead relay. */
export function watch(transport: Transport, subscription: Subscription, clock: Clock, patienceMs: number): Watch {
  const pending = new Set([...ownRelayUrls(transport), ...relayUrls(subscription.alsoOn ?? [])]);
  const started = elapsed(clock);
  /** Relays that are still catching up and sent an event in the current `patienceMs`. They earn another wait. */
  const active = new Set<string>();
  const timer = timerSlot(clock);
  let settle = (): void => {};
  const settled = new Promise<void>((resolve) => {
    settle = () => {
      timer.clear();
      resolve();
    };
  });
  const wait = (): void => {
    active.clear();
    timer.set(patienceMs, () => (active.size > 0 && elapsed(clock) - started < LONGEST_WAIT_MS ? wait() : settle()));
  };
  const finished = (relay: string): void => {
    pending.delete(relay);
    active.delete(relay);
    if (pending.size === 0) settle();
  };
  wait();
  if (pending.size === 0) settle();
  const unsubscribe = transport.subscribe({
    ...subscription,
    onEvent(event, source) {
      if (!source.live) active.add(source.relay);
      return subscription.onEvent(event, source);
    },
    onCaughtUp(relay, whole) {
      subscription.onCaughtUp?.(relay, whole);
      finished(relay);
    },
    onInterrupted(relay) {
      subscription.onInterrupted?.(relay);
      finished(relay);
    },
  });
  return {
    settled,
    stop() {
      unsubscribe();
      settle();
    },
  };
}
