import { type Curve, eventId, type NostrEvent, signsId } from "@didactyl/signer-interface";
import type { Clock } from "@didactyl/util";
import QuickLRU from "quick-lru";
import { matches } from "../events.ts";
import type { Filter } from "../transport.ts";

/** The longest that checking events may hold the thread. */
const SLICE_MS = 20;

export interface Verifier {
  /** Whether the event was asked for and its id is its hash. Cheap, and waits its turn during a backlog. */
  fits(event: NostrEvent, filter: Filter): Promise<boolean>;
  /** Whether its author signed it. Call `fits` first. */
  isSigned(event: NostrEvent): boolean;
}

export function eventVerifier(clock: Clock, curve?: Curve): Verifier {
  // Keyed by id and compared by signature, so that a forged copy can neither use nor spoil the entry.
  const signatures = new QuickLRU<string, string>({ maxSize: 500 });
  /** Begins with a check, and ends when timers next get their turn. */
  let slice: { start: number; end: Promise<void> } | undefined;

  function beginSlice(): NonNullable<typeof slice> {
    const end = new Promise<void>((resolve) =>
      clock.after(0, () => {
        slice = undefined;
        resolve();
      }),
    );
    return { start: clock.now(), end };
  }

  return {
    async fits(event, filter) {
      if (slice && clock.now() - slice.start > SLICE_MS) await slice.end;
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
