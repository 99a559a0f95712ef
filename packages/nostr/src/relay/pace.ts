// How fast one relay may be written to. Relays do not publish their limits, and some ban a client that keeps hitting
// them, so the pace is learned from as few refusals as possible.
//
// A relay starts with no limit. `rate-limited` pauses all writes to it, for twice as long each time in a row. If it
// refuses again soon after it had taken something, the pace was too fast, and slows by a step. It quickens by a step
// after a long time with no refusal, or, unless it is the usual pace, after many writes.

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
/** This many writes in a row show that a pace is within the limit, so a refusal then had another cause. */
const PROVEN_WRITES = 20;
const FIRST_PAUSE_MS = 11_000;
const LONGEST_PAUSE_MS = 300_000;
const BAN_PAUSE_MS = 30 * 60_000;

export interface Pace {
  /** How long until `count` events may be sent. With `spare`, until that leaves the most room for others. */
  waitMs(count: number, spare?: boolean): number;
  /** The relay's words, while we stay away because it has banned us. */
  ban(): string | undefined;
  onSent(cost: number): void;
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
  let isRefusing = pauseMs > 0;
  let takenInARow = 0;
  let tokens = learned?.tokens ?? 0;
  let countedAt = elapsed(clock) - Math.max(0, clock.now() - (learned?.countedAt ?? 0));
  const step = (): (typeof STEPS)[number] => STEPS[index] ?? STEPS[0];
  const pauseLeft = (): number => Math.max(0, pausedUntil - elapsed(clock));

  function refill(): void {
    const { intervalMs, burst } = step();
    const gained = intervalMs ? Math.max(0, elapsed(clock) - countedAt) / intervalMs : Number.POSITIVE_INFINITY;
    tokens = Math.min(burst, tokens + gained);
    countedAt = elapsed(clock);
  }

  function remember(at = clock.now()): void {
    changedAt = at;
    save({ step: index, at, pauseMs: isRefusing ? pauseMs : 0, ban: banReason, tokens, countedAt: clock.now() });
  }

  function pause(ms: number): void {
    [pauseMs, pausedUntil, isRefusing] = [ms, elapsed(clock) + ms, true];
    // The relay's allowance is used up. A debt here lets it recover some room for the writes that skip the queue.
    [tokens, countedAt, takenInARow] = [index === USUAL_STEP ? -1 : 0, elapsed(clock), 0];
    remember();
  }

  return {
    waitMs(count, spare) {
      refill();
      const { intervalMs, burst } = step();
      return Math.ceil(Math.max(pauseLeft(), ((spare ? burst : Math.min(count, burst)) - tokens) * intervalMs));
    },
    ban: () => (pauseLeft() > 0 ? banReason : undefined),
    onSent(cost) {
      refill();
      tokens = Math.max(tokens - cost, -step().burst);
      if (index >= USUAL_STEP) remember(changedAt);
    },
    onTaken() {
      if (pauseLeft() > 0) return;
      const hasRecovered = isRefusing;
      [isRefusing, banReason] = [false, undefined];
      const isProven = ++takenInARow >= PROVEN_WRITES && index > 0 && index !== USUAL_STEP;
      const quickens = isProven || Math.abs(clock.now() - changedAt) >= step().keptSeconds * 1000;
      if (quickens) [index, pauseMs, takenInARow] = [index - 1, 0, 0];
      if (quickens || hasRecovered) remember();
    },
    onRateLimited() {
      // An event that was sent with the one just refused, or that skipped the queue, teaches nothing new.
      if (pauseLeft() > 0) return;
      banReason = undefined;
      if (isRefusing) return pause(Math.min(2 * pauseMs, LONGEST_PAUSE_MS));
      // If it took a long pause to get the last event in, the relay's own interval is about that long.
      const needed =
        index === 1 ? STEPS.findIndex(({ intervalMs }) => intervalMs >= Math.min(pauseMs / 2, 100_000)) : 0;
      if (index === 0 || takenInARow < PROVEN_WRITES) index = Math.min(STEPS.length - 1, Math.max(index + 1, needed));
      pause(Math.max(FIRST_PAUSE_MS, step().intervalMs));
    },
    onBanned(reason) {
      [index, banReason] = [Math.max(index, USUAL_STEP), reason];
      pause(BAN_PAUSE_MS);
    },
  };
}
