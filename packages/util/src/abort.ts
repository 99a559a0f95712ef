import { createListeners, type Listeners } from "./listeners.ts";

const listenersOf = new WeakMap<AbortSignal, Listeners>();

/**
 * Runs `listener` when the signal fires, and returns a function that stops that. All share one event listener,
 * because Node 20 warns of a leak at the eleventh.
 *
 * @example
 * const stopListening = onAbort(signal, () => socket.end("stopped"));
 */
export function onAbort(signal: AbortSignal, listener: () => void): () => void {
  const listeners = listenersOf.get(signal) ?? createListeners();
  if (!listenersOf.has(signal)) signal.addEventListener("abort", () => listeners.emit());
  listenersOf.set(signal, listeners);
  return listeners.add(listener);
}

/**
 * Stops waiting for `work` when the signal fires, whether or not the work heeds it.
 *
 * @example
 * const answer = await abortable(signer.signEvent(draft), signal);
 */
export function abortable<Value>(work: Promise<Value>, signal: AbortSignal): Promise<Value> {
  return new Promise((resolve, reject) => {
    if (signal.aborted) reject(signal.reason);
    const stopListening = onAbort(signal, () => reject(signal.reason));
    work.then(resolve, reject).finally(stopListening);
  });
}
