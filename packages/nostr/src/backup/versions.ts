import type { NostrEvent } from "@didactyl/signer-interface";
import { isEphemeralKind } from "nostr-tools/kinds";
import { newestFirst, slotOf, tagValue, tagValues } from "../events.ts";

const DELETION = 5;

/**
 * What a relay would keep of one key's events at `now`, in seconds (NIP-01, 09 and 40). Oldest first.
 *
 * @example
 * const backup = formatBackup(eventsInForce(survey.events, Math.floor(Date.now() / 1000)));
 */
export function eventsInForce(events: NostrEvent[], now: number): NostrEvent[] {
  const sorted = events.toSorted((a, b) => newestFirst(b, a));
  const deletedIds = new Set<string>();
  const deletedUntil = new Map<string, number>();
  for (const deletion of sorted.filter(({ kind }) => kind === DELETION)) {
    for (const id of tagValues(deletion, "e")) deletedIds.add(id);
    for (const slot of tagValues(deletion, "a")) deletedUntil.set(slot, deletion.created_at);
  }
  const isDeleted = (event: NostrEvent): boolean =>
    event.kind !== DELETION &&
    (deletedIds.has(event.id) || event.created_at <= (deletedUntil.get(slotOf(event)) ?? -1));
  const hasExpired = (event: NostrEvent): boolean => Number(tagValue(event, "expiration") || Number.NaN) <= now;
  const winners = new Map(sorted.map((event) => [slotOf(event), event]));
  return [...winners.values()]
    .filter((event) => !isEphemeralKind(event.kind) && !isDeleted(event) && !hasExpired(event))
    .sort((a, b) => newestFirst(b, a));
}

export interface ImportPlan {
  /** The file's events, with the newer version in place of each outdated one. */
  events: NostrEvent[];
  /** How many of the file's events were replaced, deleted or have expired. */
  outdated: number;
}

/**
 * What to publish for a backup, given the events that are `known` from elsewhere, so that nothing is rolled back.
 *
 * @example
 * const { events, outdated } = planImport(parseBackup(text, pubkey).events, survey.events, now);
 */
export function planImport(file: NostrEvent[], known: NostrEvent[], now: number): ImportPlan {
  // Quick edits can give several versions one date, and a backup may hold an early one. So on equal dates the known
  // version wins, whatever the ids.
  const dated = (event: NostrEvent): string => `${event.created_at} ${slotOf(event)}`;
  const taken = new Set(known.map(dated));
  const slots = new Set(file.map(slotOf));
  const candidates = [...known, ...file.filter((event) => !taken.has(dated(event)))];
  const events = eventsInForce(candidates, now).filter((event) => slots.has(slotOf(event)));
  const kept = new Set(events.map(({ id }) => id));
  return { events, outdated: new Set(file.map(({ id }) => id).filter((id) => !kept.has(id))).size };
}
