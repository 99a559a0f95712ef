import type { Filter } from "@didactyl/nostr";
import type { NostrEvent } from "@didactyl/signer-interface";
import { matchFilter, type Filter as RelayFilter } from "nostr-tools/filter";
import { HEX_ID } from "../shared/references.ts";

/** Keys in one request: 13 kB, which is under the message limit of common relays. */
const AUTHORS_PER_FILTER = 200;
/** How many events to ask for when the relay cannot apply the whole filter, and we match the rest ourselves. */
const LOCAL_MATCH_LIMIT = 200;

/** Splits a filter with many authors into several that relays accept. */
export function chunked(filter: Filter): Filter[] {
  const { authors } = filter;
  if (!authors) return [filter];
  return Array.from({ length: Math.ceil(authors.length / AUTHORS_PER_FILTER) }, (_, at) => ({
    ...filter,
    authors: authors.slice(at * AUTHORS_PER_FILTER, (at + 1) * AUTHORS_PER_FILTER),
  }));
}

/** Raises the limit of a filter whose results we will narrow down ourselves. */
export function widened(filter: Filter): Filter {
  return { ...filter, limit: Math.max(filter.limit ?? 0, LOCAL_MATCH_LIMIT) };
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
  return kept.length === entries.length ? filter : widened(Object.fromEntries(kept));
}

/** Relays without NIP-50 ignore `search` and send everything, so its words are looked for here too. */
export function matches(filter: Filter, event: NostrEvent): boolean {
  if (!matchFilter(filter as RelayFilter, event)) return false;
  if (!filter.search) return true;
  const text = [event.content, ...event.tags.map(([, value]) => value)].join(" ").toLowerCase();
  const words = filter.search.toLowerCase().replaceAll('"', " ").split(/\s+/);
  return words.every((word) => /^(include|domain|language|sentiment|nsfw):/.test(word) || text.includes(word));
}
