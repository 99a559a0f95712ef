import { type Clock, elapsed, timerSlot } from "@didactyl/util";

/** A token bucket for strangers' wraps: `BURST` are opened at once, and `PER_SECOND` after that. */
const BURST = 100;
const PER_SECOND = 5;
const MAX_DEFERRED_CHARACTERS = 8 * 1024 * 1024;

export interface Throttle {
  /**
   * Runs `open` now, or later if no token is left. `open` resolves true if the wrap held no message for us, and only
   * then is a token used up.
   */
  submit(open: () => Promise<boolean>, size: number): Promise<void>;
  /** Nothing is deferred. */
  isIdle(): boolean;
  stop(): void;
}

/**
 * Limits how fast a remote signer is asked to open strangers' gift wraps. Only opening a wrap shows who sent it, so a
 * flood would cost one signer call each. Deferred wraps are opened latest first, so that an admin who writes during a
 * flood does not wait behind it. If too many wait, the oldest are dropped, and `rescan` is called later to fetch them
 * from the relays again.
 */
export function createThrottle(clock: Clock, rescan: () => void): Throttle {
  const deferred: { open(): Promise<boolean>; size: number }[] = [];
  let characters = 0;
  let tokens = BURST;
  let refilledAt = elapsed(clock);
  let dropped = false;
  const timer = timerSlot(clock);
  /** True from when a wrap is deferred until all deferred ones have been opened. */
  let draining = false;
  let stopped = false;

  function hasToken(): boolean {
    tokens = Math.min(BURST, tokens + (Math.max(0, elapsed(clock) - refilledAt) / 1000) * PER_SECOND);
    refilledAt = elapsed(clock);
    return tokens >= 1;
  }

  async function spend(open: () => Promise<boolean>): Promise<void> {
    tokens--;
    if (!(await open())) tokens++;
  }

  async function drain(): Promise<void> {
    while (!stopped && hasToken()) {
      const next = deferred.pop();
      if (!next) break;
      characters -= next.size;
      await spend(next.open).catch(() => (dropped = true));
    }
    draining = deferred.length > 0 && !stopped;
    if (draining) timer.set(1000 / PER_SECOND, drain);
    if (draining || !dropped || stopped) return;
    dropped = false;
    rescan();
  }

  return {
    async submit(open, size) {
      if (!draining && hasToken()) return spend(open);
      deferred.push({ open, size });
      characters += size;
      while (characters > MAX_DEFERRED_CHARACTERS) {
        characters -= deferred.shift()?.size ?? 0;
        dropped = true;
      }
      if (!draining) timer.set(1000 / PER_SECOND, drain);
      draining = true;
    },
    isIdle: () => !draining,
    stop() {
      stopped = true;
      timer.clear();
    },
  };
}
