const listeners = new WeakMap<AbortSignal, Set<() => void>>();

/**
 * Runs `listener` when the signal fires, and returns a function that stops that. All share one event listener,
 * because Node 20 warns of a leak at the eleventh.
 */
export function onAbort(signal: AbortSignal, listener: () => void): () => void {
  const all = listeners.get(signal) ?? new Set();
  if (!listeners.has(signal)) {
    listeners.set(signal, all);
    signal.addEventListener("abort", () => {
      for (const each of [...all]) each();
    });
  }
  all.add(listener);
  return () => void all.delete(listener);
}
