import type { Host } from "@didactyl/nostr";
import { parseEventReference, parsePerson } from "./references.ts";

/** A tag as relays index it: keys and ids in hex, hashtags in lower case. */
export function normalTag(host: Host, name: string, value: string): [string, string] {
  if (name === "t") return [name, value.trim().replace(/^#/, "").toLowerCase()];
  if (/^p$/i.test(name)) return [name, parsePerson(host, value).pubkey];
  return /^[eEaAq]$/.test(name) ? eventTag(name, value) : [name, value];
}

/** An `e` tag for an id or an `a` tag for an address, in upper case if `name` is. A `q` tag keeps its name for both. */
export function eventTag(name: string, text: string): [string, string] {
  const reference = parseEventReference(text);
  const [letter, value] =
    "id" in reference ? ["e", reference.id] : ["a", `${reference.kind}:${reference.author}:${reference.d}`];
  return [name === "q" ? name : /[EA]/.test(name) ? letter.toUpperCase() : letter, value];
}

export const keyOf = (tag: string[]): string => JSON.stringify(tag.slice(0, 2));

/** Keeps the first of the tags that share a name and a value. */
export function distinctTags(tags: string[][]): string[][] {
  const seen = new Set<string>();
  return tags.filter((tag) => !seen.has(keyOf(tag)) && seen.add(keyOf(tag)));
}
