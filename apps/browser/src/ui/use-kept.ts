import { createListeners } from "@didactyl/util";
import { useLayoutEffect, useState } from "preact/hooks";

const kept = new Map<string, unknown>();
const changed = createListeners<[key: string]>();

export interface Kept<Value> {
  /** The value now, also after an `await`. */
  get(): Value;
  set(value: Value): void;
}

/** State that outlasts its component, until the page is closed. It is only in memory, so it may be private. */
export function useKept<Value>(key: string, initial: Value): Kept<Value> {
  const [, redraw] = useState({});
  useLayoutEffect(() => changed.add((which) => which === key && redraw({})), [key]);
  return {
    get: () => (kept.get(key) as Value | undefined) ?? initial,
    set(value) {
      kept.set(key, value);
      changed.emit(key);
    },
  };
}
