import { type Clock, onAbort, timerSlot } from "@didactyl/util";

export interface Wait<Value> {
  result: Promise<Value>;
  resolve(value: Value): void;
  reject(error: unknown): void;
  /** Moves the deadline to this long from now. */
  extend(ms: number): void;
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
  const stopListening = signal && onAbort(signal, () => wait.reject(signal.reason));
  function end(): void {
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
    extend: (delay) => timer.set(delay, () => wait.reject(late())),
  };

  wait.extend(ms);
  return wait;
}
