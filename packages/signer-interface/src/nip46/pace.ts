import { type Clock, elapsed } from "@didactyl/util";

/**
 * The time between requests at each step of slowing down. Public relays allow about six writes a minute for an address.
 * The first step leaves room for the events that we have signed, and the second for a bunker at our own address too.
 */
const GAPS_MS = [0, 15_000, 30_000, 40_000, 60_000, 120_000, 300_000];
/** Time that was not used is saved up, to this much, so that a few requests after a lull go at once. */
const SAVED_MS = 60_000;
/** The pace goes back one step after this long with no refusal. Each such try may cost a refusal, so they are rare. */
const RECOVERY_MS = 20 * 60_000;

/** How fast one relay is sent requests. There is no limit until it is slowed down. */
export interface Pace {
  isSlowed(): boolean;
  isSlowest(): boolean;
  /** How long the next request has to wait. */
  waitMs(): number;
  /** Counts a request. */
  spend(): void;
  /** Pauses, and goes one step slower, but not past `lastStep`. All calls within one pause make one step. */
  slowDown(lastStep?: number): void;
}

export function createPace(clock: Clock): Pace {
  let slowed = { step: 0, at: 0, until: 0 };
  /** The time up to which requests have used the allowance. */
  let spentUntil = 0;
  const now = (): number => elapsed(clock);
  const step = (): number => Math.max(0, slowed.step - Math.floor((now() - slowed.at) / RECOVERY_MS));
  const gap = (): number => GAPS_MS[step()] ?? 0;

  return {
    isSlowed: () => step() > 0,
    isSlowest: () => step() === GAPS_MS.length - 1,
    waitMs: () => (gap() ? Math.max(0, spentUntil + gap() - now()) : 0),
    spend() {
      spentUntil = Math.max(spentUntil, now() - Math.max(SAVED_MS, gap())) + gap();
    },
    slowDown(lastStep = GAPS_MS.length - 1) {
      if (now() < slowed.until) return;
      const next = step() < lastStep ? step() + 1 : step();
      spentUntil = now();
      slowed = { step: next, at: now(), until: now() + (GAPS_MS[next] ?? 0) };
    },
  };
}
