// How fast one relay may be written to. Relays do not publish their limits, and some ban a client that keeps hitting
// them, so the pace is learned from as few refusals as possible.
//
// A relay starts with no limit. `rate-limited` pauses all writes to it, for twice as long each time in a row. If it
// refuses again after it had taken something, the pace was too fast, and goes down a step. It goes back up a step after
// a long time with no refusal.

import { type Clock, DAY, elapsed, HOUR } from "@didactyl/util";
import type { LearnedPace } from "../transport.ts";

/** Each is a token bucket: `burst` writes at once, then one in each interval. It is kept for `keptSeconds`. */
const STEPS = [
  { intervalMs: 0, burst: 2, keptSeconds: Number.POSITIVE_INFINITY },
  { intervalMs: 2000, burst: 2, keptSeconds: HOUR },
  // Just inside six a minute, with room for the few writes that skip the queue.
  { intervalMs: 11_000, burst: 4, keptSeconds: DAY },
  { intervalMs: 15_000, burst: 2, keptSeconds: HOUR },
  { intervalMs: 40_000, burst: 2, keptSeconds: HOUR },
  // Just inside khatru's suggested two in three minutes.
  { intervalMs: 100_000, burst: 4, keptSeconds: 6 * HOUR },
  { intervalMs: 300_000, burst: 2, keptSeconds: HOUR },
] as const;
const USUAL_STEP = 2;
const FIRST_PAUSE_MS = 11_000;
const LONGEST_PAUSE_MS = 300_000;
const BAN_PAUSE_MS = 30 * 60_000;

export interface Pace {
  /** How long until `count` events may be sent. With `spare`, until that leaves the most room for others. */
  waitMs(count: number, spare?: boolean): number;
  /** The relay's words, while we stay away because it has banned us. */
  ban(): string | undefined;
  onSent(): void;
  onTaken(): void;
  onRateLimited(): void;
  onBanned(reason: string): void;
}

/** `save` gets what a later start should pass as `learned`. */
export function createPace(clock: Clock, learned: LearnedPace | undefined, save: (pace: LearnedPace) => void): Pace {
  let index = Math.min(learned?.step ?? 0, STEPS.length - 1);
  let changedAt = learned?.at ?? 0;
  let pauseMs = learned?.pauseMs ?? 0;
  let pausedUntil = elapsed(clock) + Math.min(pauseMs, changedAt + pauseMs - clock.now());
  let banReason = learned?.ban;
  /** Whether the relay has taken nothing since its last refusal. */
  let isRefusing = pausedUntil > elapsed(clock);
  let tokens = 2;
  let countedAt = elapsed(clock);
  const step = (): (typeof STEPS)[number] => STEPS[index] ?? STEPS[0];
  const pauseLeft = (): number => Math.max(0, pausedUntil - elapsed(clock));

  function refill(): void {
    const { intervalMs, burst } = step();
    const gained = intervalMs ? Math.max(0, elapsed(clock) - countedAt) / intervalMs : Number.POSITIVE_INFINITY;
    tokens = Math.min(burst, tokens + gained);
    countedAt = elapsed(clock);
  }

  function remember(): void {
    changedAt = clock.now();
    save({ step: index, at: changedAt, pauseMs: isRefusing ? pauseMs : 0, ban: banReason });
  }

  function pause(ms: number): void {
    [pauseMs, pausedUntil, isRefusing] = [ms, elapsed(clock) + ms, true];
    [tokens, countedAt] = [0, elapsed(clock)];
    remember();
  }

  return {
    waitMs(count, spare) {
      refill();
      const { intervalMs, burst } = step();
      return Math.ceil(Math.max(pauseLeft(), ((spare ? burst : Math.min(count, burst)) - tokens) * intervalMs));
    },
    ban: () => (pauseLeft() > 0 ? banReason : undefined),
    onSent() {
      refill();
      tokens--;
    },
    onTaken() {
      if (pauseLeft() > 0) return;
      [isRefusing, banReason] = [false, undefined];
      if (Math.abs(clock.now() - changedAt) < step().keptSeconds * 1000) return;
      [index, pauseMs] = [index - 1, 0];
      remember();
    },
    onRateLimited() {
      // An event that was sent with the one just refused, or that skipped the queue, teaches nothing new.
      if (pauseLeft() > 0) return;
      banReason = undefined;
      if (isRefusing) return pause(Math.min(2 * pauseMs, LONGEST_PAUSE_MS));
      // If it took a long pause to get the last event in, the relay's own interval is about that long.
      const needed =
        index === 1 ? STEPS.findIndex(({ intervalMs }) => intervalMs >= Math.min(pauseMs / 2, 100_000)) : 0;
      index = Math.min(STEPS.length - 1, Math.max(index + 1, needed));
      pause(Math.max(FIRST_PAUSE_MS, step().intervalMs));
    },
    onBanned(reason) {
      [index, banReason] = [Math.max(index, USUAL_STEP), reason];
      pause(BAN_PAUSE_MS);
    },
  };
}
