import type { Clock } from "@didactyl/util";
import { relayUrls } from "./address.ts";
import type { Subscription, Transport } from "./transport.ts";

const LONGEST_WAIT_MS = 20_000;

export interface Watch {
  /** Resolves once every relay has caught up or failed, or none has sent anything for `patienceMs`. */
  settled: Promise<void>;
  stop(): void;
}

/** Subscribes, and tells when the stored events are in, so that a start need not wait for a dead relay. */
export function watch(transport: Transport, subscription: Subscription, clock: Clock, patienceMs: number): Watch {
  const pending = new Set([...transport.status().map(({ url }) => url), ...relayUrls(subscription.alsoOn ?? [])]);
  const started = clock.now();
  /** Relays that have yet to catch up, and sent something in this stretch. */
  const active = new Set<string>();
  let cancel = (): void => {};
  let settle = (): void => {};
  const settled = new Promise<void>((resolve) => {
    settle = () => {
      cancel();
      resolve();
    };
  });
  const wait = (): void => {
    active.clear();
    cancel = clock.after(patienceMs, () =>
      active.size > 0 && clock.now() - started < LONGEST_WAIT_MS ? wait() : settle(),
    );
  };
  const heard = (relay: string): void => {
    pending.delete(relay);
    active.delete(relay);
    if (pending.size === 0) settle();
  };
  wait();
  heard("");
  const unsubscribe = transport.subscribe({
    ...subscription,
    onEvent(event, source) {
      if (!source.live) active.add(source.relay);
      return subscription.onEvent(event, source);
    },
    onCaughtUp(relay, whole) {
      subscription.onCaughtUp?.(relay, whole);
      heard(relay);
    },
    onInterrupted(relay) {
      subscription.onInterrupted?.(relay);
      heard(relay);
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
