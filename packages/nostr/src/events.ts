import type { EventTemplate, NostrEvent } from "@didactyl/signer-interface";
import { matchFilter, type Filter as ToolsFilter } from "nostr-tools/filter";
import { isAddressableKind, isReplaceableKind } from "nostr-tools/kinds";
import type { Filter } from "./transport.ts";

/** How far ahead of our clock someone else's event may be dated, in seconds. */
export const MAX_CLOCK_SKEW = 15 * 60;

/**
 * The first value of each tag of this name.
 *
 * @example
 * tagValues({ tags: [["t", "nostr"], ["t", "ai"]] }, "t"); // ["nostr", "ai"]
 */
export function tagValues({ tags }: Pick<EventTemplate, "tags">, name: string): string[] {
  return tags.flatMap(([key, value]) => (key === name && value !== undefined ? [value] : []));
}

/**
 * The first value of the first tag of this name.
 *
 * @example
 * const title = tagValue(event, "title") ?? "Untitled";
 */
export function tagValue({ tags }: Pick<EventTemplate, "tags">, name: string): string | undefined {
  return tags.find(([key]) => key === name)?.[1];
}

/**
 * Sorts by date and then by lowest id. Of two versions of a replaceable event, NIP-01 keeps the one that sorts first.
 *
 * @example
 * const [current] = versions.toSorted(newestFirst);
 */
export function newestFirst(a: NostrEvent, b: NostrEvent): number {
  return b.created_at - a.created_at || (a.id < b.id ? -1 : Number(a.id > b.id));
}

/**
 * The `d` that tells an addressable event from others of its kind, and "" for any other event.
 *
 * @example
 * const address = `${event.kind}:${event.pubkey}:${identifierOf(event)}`;
 */
export function identifierOf(event: NostrEvent): string {
  return isAddressableKind(event.kind) ? (tagValue(event, "d") ?? "") : "";
}

export function matches(filter: Filter, event: NostrEvent): boolean {
  // nostr-tools reads `until: 0` as no bound, and paging down to it would never end.
  return event.created_at <= (filter.until ?? event.created_at) && matchFilter(filter as ToolsFilter, event);
}

/** Whether the event is replaceable or addressable (NIP-01), so that a newer version takes its place. */
export const hasVersions = ({ kind }: { kind: number }): boolean => isReplaceableKind(kind) || isAddressableKind(kind);

/** What a relay keeps one event under: KIND:PUBKEY:D for an event that has versions, and otherwise its id. */
export const slotOf = (event: NostrEvent): string =>
  hasVersions(event) ? `${event.kind}:${event.pubkey}:${identifierOf(event)}` : event.id;
