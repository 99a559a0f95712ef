import type { NostrEvent } from "@didactyl/signer-interface";
import { isEphemeralKind } from "nostr-tools/kinds";
import { matches, newestFirst, slotOf, tagValues } from "../events.ts";
import type { Filter } from "../transport.ts";

const DELETION = 5;

export interface EventTable {
  /** Gives NIP-01's reason if the event is not new. */
  add(event: NostrEvent): string | undefined;
  find(filter?: Filter): NostrEvent[];
  clear(): void;
}

/** What a relay keeps, by NIP-01 and NIP-09. */
export function createEventTable(): EventTable {
  const events = new Map<string, NostrEvent>();
  const deletions = new Set<NostrEvent>();

  const deletes = (deletion: NostrEvent, event: NostrEvent): boolean =>
    deletion.pubkey === event.pubkey &&
    event.kind !== DELETION &&
    (tagValues(deletion, "e").includes(event.id) ||
      (tagValues(deletion, "a").includes(slotOf(event)) && event.created_at <= deletion.created_at));
  return {
    add(event) {
      const held = events.get(slotOf(event));
      if (held && newestFirst(held, event) <= 0) return "duplicate: have this event or a newer one";
      if ([...deletions].some((deletion) => deletes(deletion, event))) return "blocked: this event was deleted";
      if (!isEphemeralKind(event.kind)) events.set(slotOf(event), event);
      if (event.kind !== DELETION) return undefined;
      deletions.add(event);
      for (const [slot, other] of events) if (deletes(event, other)) events.delete(slot);
      return undefined;
    },
    find: (filter = {}) =>
      [...events.values()]
        .filter((event) => matches(filter, event))
        .sort(newestFirst)
        .slice(0, filter.limit),
    clear() {
      events.clear();
      deletions.clear();
    },
  };
}
