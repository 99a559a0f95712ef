import { useLayoutEffect } from "preact/hooks";

/** Calls `listener` whenever the device comes back online. */
export function useOnline(listener: () => void): void {
  useLayoutEffect(() => {
    addEventListener("online", listener);
    return () => removeEventListener("online", listener);
  }, [listener]);
}
