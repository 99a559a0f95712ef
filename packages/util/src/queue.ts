/** A lock for each key. */
export interface KeyedQueue {
  /** Runs `work` once all earlier work under this key has ended. */
  run<Value>(key: string, work: () => Promise<Value>): Promise<Value>;
  /** Resolves once no work is left under any key. */
  idle(): Promise<void>;
}

/**
 * @example
 * const queue = keyedQueue();
 * await queue.run(name, async () => write(name, edit(await read(name))));
 */
export function keyedQueue(): KeyedQueue {
  const tails = new Map<string, Promise<unknown>>();
  return {
    run(key, work) {
      const result = (tails.get(key) ?? Promise.resolve()).then(work);
      const tail: Promise<unknown> = result.catch(() => {}).then(() => tails.get(key) === tail && tails.delete(key));
      tails.set(key, tail);
      return result;
    },
    async idle() {
      while (tails.size > 0) await Promise.all(tails.values());
    },
  };
}
