import type { Clock } from "@didactyl/util";

/** Wraps from strangers that a remote signer is asked to open: at once, and then each second. */
const BURST = 100;
const PER_SECOND = 5;
const MAX_DEFERRED_CHARACTERS = 8 * 1024 * 1024;

export interface Ration {
  /** Runs `open` now, or later if strangers have used up the ration. `open` says whether it was a stranger's. */
  submit(open: () => Promise<boolean>, size: number): Promise<void>;
  /** Nothing is deferred. */
  isClear(): boolean;
  stop(): void;
}

/**
 * Only opening a gift wrap shows who sent it, so a flood would cost one signer call each. This spreads them out,
 * the latest arrival first, so that an admin who writes during a flood is not last in line. When too many wait,
 * the oldest are left on the relay and `rescan` is called once there is room.
 */
export function signerRation(clock: Clock, rescan: () => void): Ration {
  const deferred: { open(): Promise<boolean>; size: number }[] = [];
  let characters = 0;
  let tokens = BURST;
  let refilledAt = clock.now();
  let dropped = false;
  let cancel: (() => void) | undefined;
  let stopped = false;

  function hasToken(): boolean {
    tokens = Math.min(BURST, tokens + (Math.max(0, clock.now() - refilledAt) / 1000) * PER_SECOND);
    refilledAt = clock.now();
    return tokens >= 1;
  }

  async function spend(open: () => Promise<boolean>): Promise<void> {
    tokens--;
    if (!(await open())) tokens++;
  }

  async function work(): Promise<void> {
    while (!stopped && hasToken()) {
      const next = deferred.pop();
      if (!next) break;
      characters -= next.size;
      await spend(next.open).catch(() => (dropped = true));
    }
    cancel = deferred.length > 0 && !stopped ? clock.after(1000 / PER_SECOND, work) : undefined;
    if (cancel || !dropped || stopped) return;
    dropped = false;
    rescan();
  }

  return {
    async submit(open, size) {
      if (!cancel && hasToken()) return spend(open);
      deferred.push({ open, size });
      characters += size;
      while (characters > MAX_DEFERRED_CHARACTERS) {
        characters -= deferred.shift()?.size ?? 0;
        dropped = true;
      }
      cancel ??= clock.after(1000 / PER_SECOND, work);
    },
    isClear: () => !cancel,
    stop() {
      stopped = true;
      cancel?.();
    },
  };
}
