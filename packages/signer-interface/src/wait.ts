import { type Clock, elapsed, onAbort, timerSlot } from "@didactyl/util";

export interface Wait<Value> {
  result: Promise<Value>;
  resolve(value: Value): void;
  reject(error: unknown): void;
  /** Moves the deadline to this long from now. */
  extend(ms: number): void;
  /** While paused, time does not count towards the deadline. */
  setPaused(isPaused: boolean): void;
}

/** A promise that rejects with `late()` after `ms`, or with the signal's reason. `onEnd` runs however it ends. */
export function waitFor<Value>(
  clock: Clock,
  { ms, late, signal, onEnd }: { ms: number; late(): Error; signal?: AbortSignal; onEnd?(): void },
): Wait<Value> {
  signal?.throwIfAborted();
  let settle: { resolve(value: Value): void; reject(error: unknown): void };
  const result = new Promise<Value>((resolve, reject) => {
    settle = { resolve, reject };
  });
  const timer = timerSlot(clock);
  let dueAt = 0;
  /** Set while paused. */
  let leftMs: number | undefined;
  const stopListening = signal && onAbort(signal, () => wait.reject(signal.reason));
  function end(): void {
    leftMs = undefined;
    timer.clear();
    stopListening?.();
    onEnd?.();
  }
  const wait: Wait<Value> = {
    result,
    resolve(value) {
      end();
      settle.resolve(value);
    },
    reject(error) {
      end();
      settle.reject(error);
    },
    extend(delay) {
      leftMs = undefined;
      dueAt = elapsed(clock) + delay;
      timer.set(delay, () => wait.reject(late()));
    },
    setPaused(isPaused) {
      if (isPaused && timer.isSet()) {
        leftMs = Math.max(0, dueAt - elapsed(clock));
        timer.clear();
      } else if (!isPaused && leftMs !== undefined) wait.extend(leftMs);
    },
  };

  wait.extend(ms);
  return wait;
}
