import { type Curve, eventId, type NostrEvent, signsId } from "@didactyl/signer-interface";
import { type Clock, elapsed } from "@didactyl/util";
import QuickLRU from "quick-lru";
import { matches } from "../events.ts";
import type { Filter } from "../transport.ts";

/** The longest that checking events may hold the thread. */
const SLICE_MS = 20;

export interface Verifier {
  /** Whether the event matches the filter and its id is its hash. In a long run of checks, it lets timers run. */
  fits(event: NostrEvent, filter: Filter): Promise<boolean>;
  /** Whether its author signed it. Call `fits` first. */
  isSigned(event: NostrEvent): boolean;
}

export function createVerifier(clock: Clock, curve?: Curve): Verifier {
  // The verified signature of each id. A copy with another signature is checked anew, and is not cached if it fails.
  const signatures = new QuickLRU<string, string>({ maxSize: 500 });
  /** The present stretch of checking: when it began, and a promise that resolves once timers have had a turn. */
  let slice: { start: number; end: Promise<void> } | undefined;

  function beginSlice(): NonNullable<typeof slice> {
    const end = new Promise<void>((resolve) =>
      clock.after(0, () => {
        slice = undefined;
        resolve();
      }),
    );
    return { start: elapsed(clock), end };
  }

  return {
    async fits(event, filter) {
      if (slice && elapsed(clock) - slice.start > SLICE_MS) await slice.end;
      slice ??= beginSlice();
      return matches(filter, event) && eventId(event) === event.id;
    },
    isSigned(event) {
      if (signatures.get(event.id) === event.sig) return true;
      if (!signsId(event, curve)) return false;
      signatures.set(event.id, event.sig);
      return true;
    },
  };
}
