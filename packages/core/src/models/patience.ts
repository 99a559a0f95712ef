import type { Patience } from "./options.ts";

export const PATIENT: Patience = { retries: 3, longestWaitMs: 60_000 };
/** For one attempt. */
export const TIMEOUT_MS = 120_000;
const FIRST_WAIT_MS = 500;

/** How long to wait after a passing fault, or undefined to give up. `askedMs` is the server's `Retry-After`. */
export function waitBeforeRetry(patience: Patience, retriesSoFar: number, askedMs: number): number | undefined {
  if (retriesSoFar >= patience.retries || askedMs > patience.longestWaitMs) return undefined;
  return Math.max(askedMs, FIRST_WAIT_MS * 2 ** retriesSoFar * (0.75 + Math.random() / 2));
}
