import { messageOf } from "@didactyl/util";
import { useEffect, useState } from "preact/hooks";

export interface Loaded<Value> {
  value?: Value;
  error?: string;
  isLoading?: boolean;
}

/**
 * Runs `load` whenever `inputs` change. The last value stays until the next is there, also through a failure. An
 * overtaken one is dropped.
 */
export function useLoaded<Value>(load: () => Promise<Value>, inputs: unknown[]): Loaded<Value> {
  const [loaded, setLoaded] = useState<Loaded<Value>>({ isLoading: true });
  useEffect(() => {
    let current = true;
    setLoaded((before) => (before.isLoading ? before : { value: before.value, isLoading: true }));
    load().then(
      (value) => current && setLoaded({ value }),
      (error) => current && setLoaded(({ value }) => ({ value, error: messageOf(error) })),
    );
    return () => {
      current = false;
    };
  }, inputs);
  return loaded;
}
