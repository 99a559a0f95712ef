import { messageOf } from "@didactyl/util";
import { useEffect, useState } from "preact/hooks";

export interface Loaded<Value> {
  value?: Value;
  error?: string;
}

/** Runs `load` whenever `inputs` change. The last value stays until the next is there; an overtaken one is dropped. */
export function useLoaded<Value>(load: () => Promise<Value>, inputs: unknown[]): Loaded<Value> {
  const [loaded, setLoaded] = useState<Loaded<Value>>({});
  useEffect(() => {
    let current = true;
    load().then(
      (value) => current && setLoaded({ value }),
      (error) => current && setLoaded({ error: messageOf(error) }),
    );
    return () => {
      current = false;
    };
  }, inputs);
  return loaded;
}
