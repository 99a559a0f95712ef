import type { Clock } from "./clock.ts";

/** Holds at most one timer. */
export interface TimerSlot {
  /** Takes the place of the timer that is set, if one is. */
  set(ms: number, run: () => void): void;
  clear(): void;
  /** Whether a timer is set and has not fired yet. */
  isSet(): boolean;
}

/**
 * @example
 * const idle = timerSlot(clock);
 * onEdit(() => idle.set(15_000, save)); // Saves once, 15 seconds after the last edit.
 */
export function timerSlot(clock: Clock): TimerSlot {
  let cancel: (() => void) | undefined;
  function clear(): void {
    cancel?.();
    cancel = undefined;
  }
  return {
    clear,
    isSet: () => cancel !== undefined,
    set(ms, run) {
      clear();
      cancel = clock.after(ms, () => {
        cancel = undefined;
        run();
      });
    },
  };
}
