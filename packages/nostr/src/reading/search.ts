// Search words as people and models type them, matched against an event's own words.
import type { NostrEvent } from "@didactyl/signer-interface";
import { folded, holdsWord } from "./plain.ts";
import { repostedIn } from "./relations.ts";

/** NIP-50's extensions, which only a relay can apply. */
const EXTENSION = /^(include|domain|language|sentiment|nsfw):/;
/** Tags that hold words. The others hold keys, ids and relays, in which a short word would be found by chance. */
const WORD_TAGS = ["t", "title", "subject", "summary", "name", "description", "alt", "d", "r"];
const IDENTIFIER = /(?:nostr:)?n(?:pub|profile|ote|event|addr)1[a-z0-9]{50,}/g;
/** A quoted phrase, an operator, or a word. The comma in 1,000 parts nothing. */
const TOKEN = /-?["“„«]([^"“”»]*)["“”»]|[(),|，、]|(?:[^\s"“”„«»(),|，、]|(?<=\d),(?=\d))+/g;
const OR = /^(or|[,|，、])$/i;
/** What a sentence or another search engine puts around a word. */
const TRIMMINGS = /^[-+*'‘]+(?=\p{L})|(?<=[\p{L}\p{N}])[*'’.;:?!？。]{1,5}$/gu;
/** A term this short is inside too many other words. */
const SHORT_TERM = 4;
const MAX_DEPTH = 8;

interface Term {
  /** As a relay is sent it. */
  typed: string;
  /** Folded. An extension has none. */
  text?: string;
  isExcluded?: boolean;
}
/** Alternatives, in each of which every item must hold. */
type Query = (Term | Query)[][];

function termOf([token, phrase]: RegExpMatchArray): Term {
  if (EXTENSION.test(token)) return { typed: token };
  const words = phrase?.trim() ?? token.replace(TRIMMINGS, "");
  const typed = phrase === undefined ? words : `"${words}"`;
  return { typed, text: folded(words) || undefined, isExcluded: /^-[\p{L}"“„«]/u.test(token) };
}

const isWorded = (item: Term | Query): boolean => (Array.isArray(item) ? item.length > 0 : item.text !== undefined);

function groupOf(tokens: Iterator<RegExpMatchArray>, depth: number): Query {
  const alternatives: Query = [[]];
  for (let next = tokens.next(); !next.done; next = tokens.next()) {
    const [token] = next.value;
    if (token === ")" && depth > 0) break;
    if (OR.test(token)) alternatives.push([]);
    else if (token === "(" && depth < MAX_DEPTH) alternatives.at(-1)?.push(groupOf(tokens, depth + 1));
    else if (!/^(and|[()&])$/i.test(token)) alternatives.at(-1)?.push(termOf(next.value));
  }
  return alternatives.filter((items) => items.some(isWorded));
}

/** A search that is all operators, such as "or", is looked for as it stands. Otherwise it would match everything. */
function parse(search: string): Query {
  const query = groupOf(search.matchAll(TOKEN), 0);
  const typed = search.trim();
  return query.length > 0 || !typed || EXTENSION.test(typed) ? query : [[{ typed, text: folded(typed) }]];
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
 * Whether an event holds every word and "quoted phrase" of a search, whatever their case and accents, and none that has
 * a minus before it. `OR` or a comma separates alternatives, and brackets group them. An empty search matches
 * everything. A term of up to four characters counts only where a word begins, so that "ai" is not found in "said".
 *
 * @example
 * matchesSearch('ecash OR "chaumian mint"', event);
 */
export function matchesSearch(search: string | undefined, event: NostrEvent): boolean {
  const query = parse(search ?? "");
  if (query.length === 0) return true;
  const whole = wordsOf(event);
  const prose = whole.replace(IDENTIFIER, " ");
  const has = (text: string): boolean =>
    text.length <= SHORT_TERM ? holdsWord(prose, text, true) : (text.length > 50 ? whole : prose).includes(text);
  const holds = (item: Term | Query): boolean =>
    Array.isArray(item)
      ? item.length === 0 || item.some((items) => items.every(holds))
      : item.text === undefined || has(item.text) !== Boolean(item.isExcluded);
  return holds(query);
}

function plainSearches(query: Query): string[] {
  return query.flatMap((items) => {
    const words = items.flatMap((item) => (Array.isArray(item) || item.isExcluded ? [] : item.typed));
    const group = items.find((item): item is Query => Array.isArray(item) && item.length > 0);
    return (group ? plainSearches(group) : [""]).map((rest) => [...words, rest].join(" ").trim());
  });
}

/**
 * Searches without operators, which few relays know (NIP-50). Together they find all that `search` matches, and maybe
 * more. An empty one means that words alone cannot narrow it.
 *
 * @example
 * relaySearchesFor("wallet (ecash OR cashu) -scam"); // ["wallet ecash", "wallet cashu"]
 */
export function relaySearchesFor(search: string): string[] {
  const query = parse(search);
  return query.length > 0 ? plainSearches(query) : [search];
}
