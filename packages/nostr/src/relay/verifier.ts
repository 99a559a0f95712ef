import { type Curve, eventId, type NostrEvent, signsId } from "@didactyl/signer-interface";
import { matchFilter, type Filter as ToolsFilter } from "nostr-tools/filter";
import QuickLRU from "quick-lru";
import type { Clock } from "../clock.ts";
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
  let sliceStart = clock.now();
  let lastCheck = sliceStart;
  return {
    async fits(event, filter) {
      if (clock.now() - lastCheck > SLICE_MS) sliceStart = clock.now();
      if (clock.now() - sliceStart > SLICE_MS) {
        await new Promise<void>((resolve) => clock.after(0, resolve));
        sliceStart = clock.now();
      }
      lastCheck = clock.now();
      return matchFilter(filter as ToolsFilter, event) && eventId(event) === event.id;
    },
    isSigned(event) {
      if (signatures.get(event.id) === event.sig) return true;
      if (!signsId(event, curve)) return false;
      signatures.set(event.id, event.sig);
      return true;
    },
  };
}
