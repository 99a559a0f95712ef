import type { EventTemplate, NostrEvent } from "@didactyl/signer-interface";
import { matchFilter, type Filter as ToolsFilter } from "nostr-tools/filter";
import { isAddressableKind } from "nostr-tools/kinds";
import type { Filter } from "./transport.ts";

/** How far ahead of our clock someone else's event may be dated, in seconds. */
export const MAX_CLOCK_SKEW = 15 * 60;

type Tagged = Pick<EventTemplate, "tags">;

export function tagValues({ tags }: Tagged, name: string): string[] {
  return tags.flatMap(([key, value]) => (key === name && value !== undefined ? [value] : []));
}

export function tagValue({ tags }: Tagged, name: string): string | undefined {
  return tags.find(([key]) => key === name)?.[1];
}

/** NIP-01's order, in which the first version of a replaceable event is the winner. */
export function newestFirst(a: NostrEvent, b: NostrEvent): number {
  return b.created_at - a.created_at || (a.id < b.id ? -1 : Number(a.id > b.id));
}

/** The `d` that tells an addressable event from others of its kind, and "" for any other event. */
export function identifierOf(event: NostrEvent): string {
  return isAddressableKind(event.kind) ? (tagValue(event, "d") ?? "") : "";
}

export function matches(filter: Filter, event: NostrEvent): boolean {
  // nostr-tools reads `until: 0` as no bound, and paging down to it would never end.
  return event.created_at <= (filter.until ?? event.created_at) && matchFilter(filter as ToolsFilter, event);
}
