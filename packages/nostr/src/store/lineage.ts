// A date cannot tell whether a version was made from another, so each version that can be merged carries a version
// vector in a tag:
//
//   ["lineage", "1", CHECK, "WRITER:COUNT WRITER:COUNT", MARKS]
//
// A WRITER is a random name for one start of one runtime, and COUNT is how many versions it had made. The last pair
// stands for this version, and any version that has that writer with at least that count descends from it.
//
// Other programs drop the tag, or copy it unchanged into their own version. CHECK, a hash of the rest of the event,
// gives the copy away. All such programs count as the one writer "other", whose count is the version's date.
//
// MARKS is encrypted, and says which entries were removed or changed (merge.ts).

import type { NostrEvent } from "@didactyl/signer-interface";
import { sha256 } from "@noble/hashes/sha2.js";
import { bytesToHex, utf8ToBytes } from "@noble/hashes/utils.js";
import { newestFirst } from "../events.ts";
import type { Body } from "./store.ts";

const LINEAGE = "lineage";
const OTHER = "other";
/** An ancestor from before this many writers is no longer recognised, and is merged like a stranger. */
const MAX_WRITERS = 24;
/** Common relays refuse an event of 64 KiB. Marks that would take one past this are left out. */
const MAX_BODY_CHARACTERS = 64_500;

export const shortHash = (text: string): string => bytesToHex(sha256(utf8ToBytes(text))).slice(0, 10);

/**
 * An event's tags without the store's own bookkeeping.
 *
 * @example
 * const items = withoutLineage(bookmarks.tags);
 */
export const withoutLineage = (tags: string[][]): string[][] => tags.filter(([name]) => name !== LINEAGE);

const checkOf = ({ content, tags }: Body): string => shortHash(JSON.stringify([content, withoutLineage(tags)]));

export interface Lineage {
  counts: Map<string, number>;
  /** The pair of the version that wrote the tag. Undefined if there is no tag. */
  last?: [writer: string, count: number];
  /** Another program made this version. */
  isOthers: boolean;
  marks: string;
}

export function lineageOf(event: NostrEvent): Lineage {
  const [, , check, vector = "", marks = ""] = event.tags.find((tag) => tag[0] === LINEAGE && tag[1] === "1") ?? [];
  const pairs = [...vector.matchAll(/(\w+):(\d{1,15})/g)].map(([, writer = "", count]): [string, number] => [
    writer,
    Number(count),
  ]);
  const counts = new Map(pairs);
  const isOthers = pairs.length === 0 || check !== checkOf(event);
  if (isOthers) counts.set(OTHER, event.created_at);
  return { counts, last: pairs.at(-1), isOthers, marks };
}

/** The tags for `body` as a version that `writer` made from `parents`. */
export function withLineage(body: Body, parents: NostrEvent[], writer: string, marks: string): string[][] {
  const counts = new Map<string, number>();
  const ancestry = parents.map(lineageOf);
  const pairs = [
    ...ancestry.flatMap(({ counts }) => [...counts]),
    ...ancestry.flatMap(({ last }) => (last ? [last] : [])),
  ];
  for (const [name, count] of pairs) {
    const highest = Math.max(count, counts.get(name) ?? 0);
    counts.delete(name);
    counts.set(name, highest);
  }
  const own = `${writer}:${(counts.get(writer) ?? 0) + 1}`;
  counts.delete(writer);
  const kept = [...counts].filter(([name], at) => name === OTHER || at === 0 || at >= counts.size - MAX_WRITERS);
  const tag = [LINEAGE, "1", checkOf(body), [...kept.map((pair) => pair.join(":")), own].join(" ")];
  const tags = withoutLineage(body.tags);
  const fits = JSON.stringify([tags, tag, body.content, marks]).length <= MAX_BODY_CHARACTERS;
  return [...tags, marks && fits ? [...tag, marks] : tag];
}

/** What is known of the relay on which a version was found. */
export interface Source {
  /** We have read it in full before, so what it holds is no unknown history. */
  isFamiliar: boolean;
  /** It held our version, so a program that replaced it there has probably seen ours. */
  heldOurs: boolean;
}

/** Of two versions, the one that was made from the other. Where it is not `certain`, their entries must bear it out. */
export interface Descent {
  heir: NostrEvent;
  certain: boolean;
}

/** Undefined if the two never saw each other. */
export function descentOf(ours: NostrEvent, theirs: NostrEvent, source: Source): Descent | undefined {
  const [newer = ours, older = theirs] = [ours, theirs].sort(newestFirst);
  for (const [heir, ancestor] of [
    [newer, older],
    [older, newer],
  ] as const) {
    const { counts, isOthers: heirIsOthers } = lineageOf(heir);
    const { last, isOthers } = lineageOf(ancestor);
    if (last && (counts.get(last[0]) ?? 0) < last[1]) continue;
    if (!isOthers) return { heir, certain: true };
    const builtOn = counts.get(OTHER) ?? -1;
    if (builtOn < ancestor.created_at) continue;
    return { heir, certain: source.isFamiliar || (builtOn === ancestor.created_at && !heirIsOthers) };
  }
  const replacedOurs = newer === theirs && source.heldOurs && !lineageOf(theirs).last;
  return replacedOurs ? { heir: theirs, certain: false } : undefined;
}

/** Whether the two have an ancestor in common, as far as their tags show. */
export function areRelated(a: NostrEvent, b: NostrEvent): boolean {
  const { counts } = lineageOf(b);
  return [...lineageOf(a).counts.keys()].some((writer) => counts.has(writer));
}
