// Fetches the events that others reply to, repost, react to or quote. Relay hints are not followed: the author of the
// citing event chose them.
import { isAuthentic, type NostrEvent } from "@didactyl/signer-interface";
import { seconds, union } from "@didactyl/util";
import { isAddressableKind } from "nostr-tools/kinds";
import { MAX_CLOCK_SKEW, newestFirst, slotOf, tagValue } from "../events.ts";
import type { Filter } from "../transport.ts";
import { inBatches, type LookUp, type ReadingHost } from "./host.ts";
import { type Pointer, repostedIn } from "./relations.ts";

/** Public posts. A quote of anything else, such as a DM or one of the agent's records, is not opened. */
const CITABLE_KINDS = [1, 11, 20, 21, 22, 1063, 1068, 1111, 1222, 1621, 9802, 30023, 30311, 30402, 30818, 31922, 31923];
const MAX_ADDRESSES = 12;
const DEADLINE_MS = 4000;

function filtersFor(pointers: Pointer[]): Filter[] {
  const keys = union(pointers.map(({ key }) => key));
  const addresses = keys.flatMap((key): Filter[] => {
    const [, kind, author, d = ""] = /^(\d+):(\w+):(.*)$/s.exec(key) ?? [];
    const isCitable = author && CITABLE_KINDS.includes(Number(kind)) && isAddressableKind(Number(kind));
    return isCitable ? [{ kinds: [Number(kind)], authors: [author], "#d": [d] }] : [];
  });
  const ids = inBatches(keys.filter((key) => !key.includes(":"))).map((batch) => ({ ids: batch, limit: batch.length }));
  return [...ids, ...addresses.slice(0, MAX_ADDRESSES)];
}

/** The cited events by id and by address. `given` are at hand already, as are the signed copies inside their reposts. */
export async function fetchCited(
  host: ReadingHost,
  given: NostrEvent[],
  pointers: Pointer[],
  { signal, lookUp }: { signal?: AbortSignal; lookUp?: LookUp },
): Promise<Map<string, NostrEvent>> {
  const now = seconds(host.clock);
  const cited = new Map<string, NostrEvent>();
  function take(events: NostrEvent[]): void {
    for (const event of events.toSorted(newestFirst)) {
      const hasExpired = Number(tagValue(event, "expiration") || Number.NaN) <= now;
      if (!CITABLE_KINDS.includes(event.kind) || hasExpired || event.created_at > now + MAX_CLOCK_SKEW) continue;
      for (const key of [event.id, slotOf(event)]) if (!cited.has(key)) cited.set(key, event);
    }
  }
  const missing = (): Pointer[] => pointers.filter(({ key }) => !cited.has(key));

  take([
    ...given,
    ...given.flatMap((event) => repostedIn(event) ?? []).filter((copy) => isAuthentic(copy, host.curve)),
  ]);
  const filters = filtersFor(missing());
  if (filters.length === 0) return cited;
  take((await host.transport.query(filters, { signal, deadlineMs: DEADLINE_MS })).events);
  const rest = missing().filter(({ author }) => author);
  const ask = (filter: Filter): Promise<NostrEvent[]> | NostrEvent[] => {
    const writers = filter.authors ?? rest.flatMap(({ key, author = "" }) => (filter.ids?.includes(key) ? author : []));
    return lookUp?.(filter, union(writers)) ?? [];
  };
  take((await Promise.all(filtersFor(rest).map(ask))).flat());
  return cited;
}
