/** The listeners to one kind of event. The functions do not use `this`, so they can be handed on by themselves. */
export interface Listeners<Args extends unknown[] = []> {
  /** Returns a function that ends the listening. */
  add(listener: (...args: Args) => void): () => void;
  /** Calls those who listen now, in the order in which they were added. */
  emit(...args: Args): void;
  count(): number;
}

/**
 * @example
 * const changed = createListeners<[name: string]>();
 * const store = { onChange: changed.add, rename: (name: string) => changed.emit(name) };
 */
export function createListeners<Args extends unknown[] = []>(): Listeners<Args> {
  const all = new Set<(...args: Args) => void>();
  return {
    add(listener) {
      all.add(listener);
      return () => void all.delete(listener);
    },
    emit(...args) {
      for (const listener of [...all]) listener(...args);
    },
    count: () => all.size,
  };
}
