import type { Clock } from "@didactyl/util";

export interface FakeClock extends Clock {
  /** Fires the timers that fall due, in order, and lets promises settle before and after each. */
  advance(ms: number): Promise<void>;
  /** Sets the wall clock forward or back. Timers are not affected. */
  jump(ms: number): void;
  /** How many timers are set. */
  pending(): number;
}

/**
 * A clock that moves only when told to. It starts at noon UTC on 1 January 2026 unless given a time.
 *
 * @example
 * const clock = fakeClock();
 * clock.after(60_000, () => console.log("A minute has passed."));
 * await clock.advance(60_000);
 */
export function fakeClock(startMs = Date.UTC(2026, 0, 1, 12)): FakeClock {
  const timers = new Set<{ at: number; run(): void }>();
  let now = startMs;
  let offset = 0;
  return {
    now: () => now + offset,
    elapsed: () => now - startMs,
    jump(ms) {
      offset += ms;
    },
    pending: () => timers.size,
    after(ms, run) {
      const timer = { at: now + Math.max(0, Math.ceil(ms)), run };
      timers.add(timer);
      return () => void timers.delete(timer);
    },
    async advance(ms) {
      const end = now + ms;
      // Waiting for a port's message lets all pending promises settle, without the millisecond that setTimeout adds.
      const { port1, port2 } = new MessageChannel();
      try {
        for (;;) {
          await new Promise((resolve) => {
            port1.addEventListener("message", resolve, { once: true });
            port1.start();
            port2.postMessage(0);
          });
          const due = [...timers].filter(({ at }) => at <= end);
          if (due.length === 0) break;
          const next = due.reduce((first, timer) => (timer.at < first.at ? timer : first));
          timers.delete(next);
          now = Math.max(now, next.at);
          next.run();
        }
      } finally {
        port1.close();
      }
      now = Math.max(now, end);
    },
  };
}
