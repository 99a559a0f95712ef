// The parts of a filter that no relay can be trusted with: names for lists of people, and search words.
import { bareIdentifier, type NostrEvent } from "@didactyl/signer-interface";
import { DidactylError, union } from "@didactyl/util";
import { tagValues } from "../events.ts";
import type { Host } from "../host.ts";
import type { Filter } from "../transport.ts";
import { HEX } from "./host.ts";
import { folded } from "./plain.ts";
import { repostedIn } from "./relations.ts";

const FOLLOWS = 3;
/** NIP-50's extensions, which only a relay can apply. */
const EXTENSION = /^(include|domain|language|sentiment|nsfw):/;
/** Tags that hold words. The others hold keys, ids and relays, in which a short word would be found by chance. */
const WORD_TAGS = ["t", "title", "subject", "summary", "name", "description", "alt", "d", "r"];
const IDENTIFIER = /(?:nostr:)?n(?:pub|profile|ote|event|addr)1[a-z0-9]{50,}/g;

/** The words that stand for a follow list among a filter's authors. */
export const FOLLOW_LISTS: readonly string[] = ["admin_follows", "my_follows"];

type ListHost = Pick<Host, "pubkey" | "admin" | "directory" | "store">;

/**
 * The keys that are on one of `FOLLOW_LISTS` now.
 *
 * @example
 * const authors = await followsIn(host, "admin_follows");
 */
export async function followsIn(host: ListHost, list: string): Promise<string[]> {
  if (list !== "my_follows") return [...host.directory.follows()];
  const own = await host.store.read({ kind: FOLLOWS }, { anyRelay: true });
  return union(tagValues(own ?? { tags: [] }, "p").filter((key) => HEX.test(key)));
}

/**
 * The filter with keys in place of "admin", "me" and the follow lists, in `authors`, `#p` and `#P`. Undefined if one of
 * those comes out empty: nothing can match then, but a relay would send everything.
 *
 * @example
 * const filter = await expandAliases(host, { kinds: [1], authors: ["admin_follows"] });
 */
export async function expandAliases(host: ListHost, filter: Filter): Promise<Filter | undefined> {
  async function keysFor(text: string): Promise<string[]> {
    const word = bareIdentifier(text);
    if (FOLLOW_LISTS.includes(word)) return followsIn(host, word);
    if (word !== "admin") return [word === "me" ? host.pubkey : text];
    const admin = host.admin();
    if (!admin) throw new DidactylError("no_admin", "No admin is set. Give an npub instead.");
    return [admin];
  }
  const expanded = { ...filter };
  for (const field of ["authors", "#p", "#P"] as const) {
    const given = filter[field];
    if (!given?.length) continue;
    const keys = union(...(await Promise.all(given.map(keysFor))));
    if (keys.length === 0) return undefined;
    expanded[field] = keys;
  }
  return expanded;
}

/** The words of an event, folded: its text and worded tags, or those of the note that it reposts. */
export function wordsOf(event: NostrEvent): string {
  const { content, tags } = repostedIn(event) ?? event;
  const worded = tags.flatMap(([name = "", value = ""]) =>
    WORD_TAGS.includes(name) ? `${name === "t" ? "#" : ""}${value}` : [],
  );
  return folded([content, ...worded].join(" "));
}

/**
 * Whether an event holds every word and "quoted phrase" of a search, whatever their case and accents. `OR` separates
 * alternatives. An empty search matches everything.
 *
 * @example
 * matchesSearch('ecash OR "chaumian mint"', event);
 */
export function matchesSearch(search: string | undefined, event: NostrEvent): boolean {
  if (!search?.trim()) return true;
  const alternatives: string[][] = [[]];
  for (const [token, phrase] of search.matchAll(/["“„]([^"“”]*)["“”]|[^\s"“”„]+/g)) {
    if (token === "OR") alternatives.push([]);
    else if (token !== "AND" && !EXTENSION.test(token)) alternatives.at(-1)?.push(folded(phrase ?? token));
  }
  const worded = alternatives.filter((terms) => terms.length > 0);
  const whole = wordsOf(event);
  const prose = whole.replace(IDENTIFIER, " ");
  const holds = (term: string): boolean => (term.length > 50 ? whole : prose).includes(term);
  return worded.length === 0 || worded.some((terms) => terms.every(holds));
}
