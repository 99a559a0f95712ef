import { onAbort } from "./abort.ts";

/** Time and timers. Tests hand in a fake one. */
export interface Clock {
  /** Milliseconds since 1970, by the wall clock, which may be wrong and may be set at any moment. */
  now(): number;
  /** Milliseconds since any fixed moment. Setting the wall clock does not change it. It may stand still in sleep. */
  elapsed?(): number;
  /** Returns a function that cancels the timer. `ms` stays under 24 days. */
  after(ms: number, run: () => void): () => void;
}

export const systemClock: Clock = {
  now: () => Date.now(),
  elapsed: () => performance.now(),
  after: (ms, run) => clearTimeout.bind(undefined, setTimeout(run, ms)),
};

// In seconds, as Nostr counts time.
export const MINUTE = 60;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

/**
 * The time in whole seconds, as in an event's `created_at`.
 *
 * @example
 * const draft = { kind: 1, content: "gm", tags: [], created_at: seconds(clock) };
 */
export function seconds(clock: Clock): number {
  return Math.floor(clock.now() / 1000);
}

/**
 * Milliseconds for measuring how long something took, whatever was done to the wall clock meanwhile.
 *
 * @example
 * const began = elapsed(clock);
 * await work();
 * console.log(elapsed(clock) - began);
 */
export function elapsed(clock: Clock): number {
  return clock.elapsed?.() ?? clock.now();
}

/**
 * Waits for `work`, but no longer than `ms`, and then gives undefined.
 *
 * @example
 * const events = (await within(clock, 2000, fetchEvents())) ?? [];
 */
export function within<Value>(clock: Clock, ms: number, work: Promise<Value>): Promise<Value | undefined> {
  return new Promise((resolve, reject) => {
    const cancel = clock.after(ms, () => resolve(undefined));
    work.then(resolve, reject).finally(cancel);
  });
}

/**
 * Waits `ms`, or until the signal fires. Never rejects.
 *
 * @example
 * while (!signal.aborted && !(await isReady())) await pause(clock, 1000, signal);
 */
export function pause(clock: Clock, ms: number, signal: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    if (signal.aborted) return resolve();
    const end = (): void => {
      cancel();
      stopListening();
      resolve();
    };
    const cancel = clock.after(ms, end);
    const stopListening = onAbort(signal, end);
  });
}

/**
 * Half a second, then doubling up to `maxMs`. Jitter keeps many agents from returning to a relay at once.
 *
 * @example
 * await pause(clock, backoff(failures++), signal);
 */
export function backoff(failures: number, maxMs = 30_000): number {
  return Math.min(maxMs, 600 * 2 ** failures) * (0.7 + Math.random() * 0.3);
}
