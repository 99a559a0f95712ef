import type { Filter } from "@didactyl/nostr";
import { matchesSearch } from "@didactyl/nostr/reading";
import type { NostrEvent } from "@didactyl/signer-interface";
import { matchFilter, type Filter as RelayFilter } from "nostr-tools/filter";
import { HEX_ID } from "../shared/references.ts";

/** Keys in one request: 13 kB, which is under the message limit of common relays. */
const AUTHORS_PER_FILTER = 200;

/** Splits a filter with many authors into several that relays accept. */
export function chunked(filter: Filter): Filter[] {
  const { authors } = filter;
  if (!authors) return [filter];
  return Array.from({ length: Math.ceil(authors.length / AUTHORS_PER_FILTER) }, (_, at) => ({
    ...filter,
    authors: authors.slice(at * AUTHORS_PER_FILTER, (at + 1) * AUTHORS_PER_FILTER),
  }));
}

/**
 * The filter without its search words and text tags, for other people's relays. Anyone can list a relay of their own,
 * and words that the model chose could leak private data to it.
 */
export function withoutFreeText(filter: Filter): Filter {
  const entries = Object.entries(filter);
  const kept = entries.filter(
    ([name, values]) => name !== "search" && (name[0] !== "#" || values.every((value: string) => HEX_ID.test(value))),
  );
  return kept.length === entries.length ? filter : Object.fromEntries(kept);
}

/** Relays without NIP-50 ignore `search` and send everything, so its words are looked for here too. */
export function matches(filter: Filter, event: NostrEvent): boolean {
  return matchFilter(filter as RelayFilter, event) && matchesSearch(filter.search, event);
}
