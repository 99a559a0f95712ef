import type { Clock } from "@didactyl/util";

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
  let cancel = (): void => {};
  const abort = (): void => wait.reject(signal?.reason);
  function end(): void {
    cancel();
    signal?.removeEventListener("abort", abort);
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
      cancel();
      cancel = clock.after(delay, () => wait.reject(late()));
    },
  };
  signal?.addEventListener("abort", abort);
  wait.extend(ms);
  return wait;
}
