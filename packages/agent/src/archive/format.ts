// The archive's records, which docs/memory.md describes, and what is let into them.

import type { NostrEvent } from "@didactyl/signer-interface";
import { byteLength, DAY, HOUR, startOf } from "@didactyl/util";
import * as z from "zod";
import { type Entry, keyOf } from "./entry.ts";

export const ERASURE = "didactyl/archive";
export const PAGE_PREFIX = "didactyl/archive/";
/** Of a message and of its answer each, so that an entry always fits in a page. */
const TEXT_BYTES = 12_000;
/** Clean and foreign ones each. A busy schedule must not push the admin's own words out. */
const NOTICES_A_DAY = 10;
const NOTICE_BYTES = 3000;

const entrySchema = z.looseObject({
  id: z.string(),
  at: z.number(),
  kind: z.string(),
  text: z.string(),
  answer: z.string(),
  foreign: z.boolean().optional(),
});
export const rowSchema = z.object({ version: z.literal(1), entry: entrySchema });

export const pageSchema = z.looseObject({
  version: z.literal(1),
  entries: z.array(entrySchema),
});
export type Page = z.output<typeof pageSchema>;

export const erasureSchema = z.looseObject({ version: z.literal(1), id: z.string(), until: z.number() });
export type Erasure = z.output<typeof erasureSchema>;

export const bytesOf = (value: unknown): number => byteLength(JSON.stringify(value));

/** A page's tag names the last erasure that its writer knew of. */
export const tagsOfPage = (erasure: Erasure | undefined): string[][] => (erasure ? [["after", erasure.id]] : []);

export function missedErasure({ tags }: NostrEvent, erasure: Erasure): boolean {
  return !tags.some(([name, id]) => name === "after" && id === erasure.id);
}

/** A page's entries, less the erased ones. A stale relay or a runtime that was away can still bring those. */
export function entriesIn(event: NostrEvent, { entries }: Page, erasure: Erasure | undefined): Entry[] {
  return erasure && missedErasure(event, erasure) ? entries.filter(({ at }) => at >= erasure.until) : entries;
}

/** For an entry that is in no page. An erasure that a wrong clock dated far ahead must not swallow what is said now. */
export function isErased({ at }: Entry, erasure: Erasure | undefined, now: number): boolean {
  return erasure !== undefined && at < erasure.until && erasure.until < now + HOUR * 1000;
}

function cut(text: string, maxBytes: number): string {
  let kept = text;
  while (bytesOf(kept) > maxBytes) kept = startOf(kept, Math.floor(((kept.length * maxBytes) / bytesOf(kept)) * 0.99));
  return kept === text ? text : `${kept}…`;
}

/** The entries to add to an archive whose latest are `stored`: the new ones, oldest first and cut to size. */
export function admitted(entries: Entry[], stored: Entry[]): Entry[] {
  const keys = new Set(stored.map(keyOf));
  const notices = new Map<string, number>();
  /** Counts a notice against its day. */
  function isWithinQuota({ kind, at, foreign }: Entry): boolean {
    if (kind !== "notice") return true;
    const day = `${Math.floor(at / (DAY * 1000))} ${Boolean(foreign)}`;
    const count = (notices.get(day) ?? 0) + 1;
    notices.set(day, count);
    return count <= NOTICES_A_DAY;
  }
  stored.forEach(isWithinQuota);
  return entries
    .filter((entry) => !keys.has(keyOf(entry)) && !keys.has(keyOf({ ...entry, foreign: true })))
    .sort((a, b) => a.at - b.at)
    .filter(isWithinQuota)
    .map((entry) => ({
      ...entry,
      text: cut(entry.text, TEXT_BYTES),
      answer: cut(entry.answer, entry.kind === "notice" ? NOTICE_BYTES : TEXT_BYTES),
    }));
}
