import { useLayoutEffect, useState } from "preact/hooks";

/** Draws the component again at each change that `onChange` reports. */
export function useRedraw(onChange: (listener: () => void) => () => void): void {
  const [, redraw] = useState({});
  useLayoutEffect(() => onChange(() => redraw({})), [onChange]);
}
