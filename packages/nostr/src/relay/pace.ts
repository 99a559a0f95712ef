// How fast one relay may be written to. Relays do not publish their limits, and some ban a client that keeps hitting
// them, so the pace is learned from as few refusals as possible.
//
// A relay starts with no limit. `rate-limited` pauses all writes to it, for longer each time in a row. If it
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
/** For refusals in a row. The first four add up to just over khatru's three minutes. */
const PAUSES_MS = [11_000, 22_000, 44_000, 110_000, 300_000] as const;
const BAN_PAUSE_MS = 30 * 60_000;

export interface Pace {
  /** How long until `count` events may be sent. With `spare`, until that leaves the most room for others. */
  waitMs(count: number, spare?: boolean): number;
  /** The relay's words, while we stay away because it has banned us. */
  ban(): string | undefined;
  onSent(): void;
  /** Another runtime of our key has written. It may be at our address, and then uses the same allowance. */
  onSentByOther(): void;
  isShared(): boolean;
  onTaken(): void;
  onRateLimited(): void;
  onBanned(reason: string): void;
}

/** `save` gets what a later start should pass as `learned`. */
export function createPace(clock: Clock, learned: LearnedPace | undefined, save: (pace: LearnedPace) => void): Pace {
  const downMs = Math.max(0, clock.now() - (learned?.at ?? 0));
  let index = Math.min(learned?.step ?? 0, STEPS.length - 1);
  let changedAt = elapsed(clock) - (learned?.keptMs ?? 0);
  let pauseMs = learned?.pauseMs ?? 0;
  let pausedUntil = elapsed(clock) + Math.max(0, pauseMs - (learned?.keptMs ?? 0) - downMs);
  let banReason = learned?.ban;
  /** Whether the relay has taken nothing since its last refusal. */
  let isRefusing = pauseMs > 0;
  let takenInARow = 0;
  let isShared = learned?.isShared ?? false;
  let tokens = learned?.tokens ?? 0;
  let countedAt = elapsed(clock) - downMs;
  const step = (): (typeof STEPS)[number] => STEPS[index] ?? STEPS[0];
  const pauseLeft = (): number => Math.max(0, pausedUntil - elapsed(clock));

  function refill(): void {
    const { intervalMs, burst } = step();
    const gained = intervalMs ? Math.max(0, elapsed(clock) - countedAt) / intervalMs : Number.POSITIVE_INFINITY;
    tokens = Math.min(burst, tokens + gained);
    countedAt = elapsed(clock);
  }

  function remember(): void {
    const keptMs = elapsed(clock) - changedAt;
    save({ step: index, at: clock.now(), keptMs, tokens, isShared, pauseMs: isRefusing ? pauseMs : 0, ban: banReason });
  }

  function onSent(): void {
    refill();
    tokens = Math.max(tokens - 1, -step().burst);
    if (index >= USUAL_STEP) remember();
  }

  function pause(ms: number): void {
    [pauseMs, pausedUntil, isRefusing, changedAt] = [ms, elapsed(clock) + ms, true, elapsed(clock)];
    // The relay's allowance is used up. A debt here lets it recover some room for the writes that skip the queue.
    [tokens, countedAt, takenInARow] = [index < USUAL_STEP ? 0 : isShared ? -2 : -1, elapsed(clock), 0];
    remember();
  }

  return {
    waitMs(count, spare) {
      refill();
      const { intervalMs, burst } = step();
      return Math.ceil(Math.max(pauseLeft(), ((spare ? burst : Math.min(count, burst)) - tokens) * intervalMs));
    },
    ban: () => (pauseLeft() > 0 ? banReason : undefined),
    onSent,
    isShared: () => isShared,
    onSentByOther() {
      isShared = true;
      onSent();
    },
    onTaken() {
      if (pauseLeft() > 0) return;
      const hasRecovered = isRefusing;
      [isRefusing, banReason] = [false, undefined];
      const isProven = ++takenInARow >= PROVEN_WRITES && index > 0 && index !== USUAL_STEP;
      const quickens = isProven || elapsed(clock) - changedAt >= step().keptSeconds * 1000;
      if (quickens) [index, pauseMs, takenInARow, changedAt] = [index - 1, 0, 0, elapsed(clock)];
      if (quickens || hasRecovered) remember();
    },
    onRateLimited() {
      // An event that was sent with the one just refused, or that skipped the queue, teaches nothing new.
      if (pauseLeft() > 0) return;
      banReason = undefined;
      if (isRefusing) return pause(PAUSES_MS.find((ms) => ms > pauseMs) ?? PAUSES_MS[4]);
      // If it took a long pause to get the last event in, the relay's own interval is about that long.
      const needed =
        index === 1 ? STEPS.findIndex(({ intervalMs }) => intervalMs >= Math.min(pauseMs / 2, 100_000)) : 0;
      // Two runtimes cannot both afford the refusals that it takes to try the quicker step.
      if (isShared && index === 0) index = USUAL_STEP;
      else if (index === 0 || takenInARow < PROVEN_WRITES)
        index = Math.min(STEPS.length - 1, Math.max(index + 1, needed));
      pause(Math.max(PAUSES_MS[0], step().intervalMs));
    },
    onBanned(reason) {
      [index, banReason] = [Math.max(index, USUAL_STEP), reason];
      pause(BAN_PAUSE_MS);
    },
  };
}
