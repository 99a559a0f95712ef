// What an event says of other events and of people: its thread, what it reposts, and what its text mentions.
import { decodeNip19, eventSchema, type NostrEvent } from "@didactyl/signer-interface";
import { parseJson } from "@didactyl/util";
import { HEX } from "./host.ts";

export const COMMENT = 1111;
export const REPOSTS = [6, 16];
/** A NIP-27 mention, with or without its scheme, but not inside a URL. */
export const MENTION = /(?<![\w/.=#])@?(?:nostr:)?(n(?:pub|profile|ote|event|addr)1[a-z0-9]{50,2000})/g;

/** An event by its id, or by its address as an `a` tag gives it. The author is only claimed. */
export interface Pointer {
  key: string;
  author?: string;
}

/**
 * The `e` tags that name a note's root and parent, by NIP-10's markers or, in older notes, by position. A comment
 * (NIP-22) gives its parent alone.
 *
 * @example
 * const parentId = threadOf(event).parent?.[1];
 */
export function threadOf({ kind, tags }: NostrEvent): { root?: string[]; parent?: string[] } {
  const events = tags.filter(([name, id = ""]) => name === "e" && HEX.test(id));
  if (kind === COMMENT) return { parent: events[0] };
  const [root, reply] = ["root", "reply"].map((marker) => events.find((tag) => tag[3] === marker));
  if (root || reply) return { root: root ?? reply, parent: reply ?? root };
  const unmarked = events.filter((tag) => tag[3] !== "mention");
  return { root: unmarked[0], parent: unmarked.at(-1) };
}

/**
 * The copy of a note inside a repost (NIP-18). It could be forged, so check its signature before showing it.
 *
 * @example
 * const original = repostedIn(event);
 * if (original && isAuthentic(original)) console.log(original.content);
 */
export function repostedIn({ kind, content }: NostrEvent): NostrEvent | undefined {
  return REPOSTS.includes(kind) ? eventSchema.safeParse(parseJson(content)).data : undefined;
}

export function pointerIn([name, key = "", ...rest]: string[] = []): Pointer | undefined {
  const author = /^\d{1,5}:([0-9a-f]{64}):/.exec(key)?.[1];
  if (author && name !== "e") return { key, author };
  return HEX.test(key) ? { key, author: rest.find((field) => HEX.test(field)) } : undefined;
}

/** What a reply answers, a repost repeats, or a reaction or a zap is for. */
export function targetOf(event: NostrEvent): Pointer | undefined {
  const { kind, tags } = event;
  const last = (wanted: string): string[] | undefined => tags.findLast(([name]) => name === wanted);
  if (kind === 1) return pointerIn(threadOf(event).parent ?? tags.find((tag) => tag[0] === "a" && tag[3] === "root"));
  if (kind === COMMENT) return pointerIn(threadOf(event).parent ?? last("a"));
  if (![...REPOSTS, 7, 9735].includes(kind)) return undefined;
  const pointer = pointerIn(last("e") ?? last("a"));
  return pointer && { ...pointer, author: pointer.author ?? pointerIn(last("p"))?.key };
}

export function mentioned(code: string): { person: string } | Pointer | undefined {
  const decoded = decodeNip19(code);
  switch (decoded?.type) {
    case "npub":
      return HEX.test(decoded.data) ? { person: decoded.data } : undefined;
    case "nprofile":
      return { person: decoded.data.pubkey };
    case "note":
      return pointerIn(["e", decoded.data]);
    case "nevent":
      return { key: decoded.data.id, author: decoded.data.author };
    case "naddr":
      return pointerIn(["a", `${decoded.data.kind}:${decoded.data.pubkey}:${decoded.data.identifier}`]);
    default:
      return undefined;
  }
}

/** The first few people and events that a text mentions, with the events in its `q` tags. */
export function mentionsIn({ content, tags }: NostrEvent): { people: string[]; quotes: Pointer[] } {
  const found = [...content.matchAll(MENTION)].slice(0, 12).flatMap(([, code = ""]) => mentioned(code) ?? []);
  const tagged = tags.flatMap((tag) => (tag[0] === "q" && pointerIn(tag)) || []);
  const quotes = new Map<string, Pointer>();
  for (const each of [...found, ...tagged]) {
    if ("key" in each && !quotes.get(each.key)?.author) quotes.set(each.key, each);
  }
  const people = found.flatMap((each) => ("person" in each ? each.person : []));
  return { people, quotes: [...quotes.values()].slice(0, 3) };
}
