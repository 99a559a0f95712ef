// Merges two versions that never saw each other. The result has every entry of either, except those that one of them
// has removed.
//
// So that a removal can be told from an entry that the other side added, each edit leaves a mark for every entry that
// it removes, changes or puts back: `HASH:DATE`, with a negative date for a removal. Of two marks for one entry the
// later wins. They travel, encrypted, in the lineage tag.
//
// Nothing is written if the newer version already is the result. So two runtimes that merge at once come to rest.

import type { NostrEvent } from "@didactyl/signer-interface";
import { byteLength } from "@didactyl/util";
import { newestFirst } from "../events.ts";
import { isSignerAway } from "../signer-errors.ts";
import { MAX_RECORD_BYTES, type SelfCipher } from "./cipher.ts";
import { type Entries, FORMATS, type Format } from "./formats.ts";
import { areRelated, type Descent, lineageOf, shortHash, withoutLineage } from "./lineage.ts";
import { type Address, addressOf } from "./mirror.ts";
import type { Policy } from "./policy.ts";
import type { Body } from "./store.ts";

/** As many as fit in an event beside a full record. The oldest go first, and removals last. */
const MAX_MARKS = 300;
const OVERFLOW_BYTES = 24_000;
const MAX_LIST_BYTES = 64_000;

type Marks = Map<string, number>;

/** What has to be written. With no `body`, the newer of the two stays in force. */
export interface Merged {
  body?: Body;
  marks?: string;
  /** To be stored first, each unless its address is in use. */
  extras: { address: Address; body: Body }[];
}

async function entriesOf(cipher: SelfCipher, format: Format, { tags, content }: Body): Promise<[Entries, Body]> {
  const body = { tags: withoutLineage(tags), content: format.isPlain ? content : await cipher.open(content) };
  return [format.split(body), body];
}

/** Marks are an aid. Where they cannot be read or made, as with a signer that lacks NIP-44, we do without. */
function unlessAway(error: unknown): "" {
  if (isSignerAway(error)) throw error;
  return "";
}

async function marksOf(cipher: SelfCipher, event: NostrEvent): Promise<Marks> {
  const text = await cipher.open(lineageOf(event).marks).catch(unlessAway);
  return new Map([...text.matchAll(/(\w+):(-?\d+)/g)].map(([, hash = "", date]) => [hash, Number(date)]));
}

function textOf(marks: Marks): string {
  const byWorth = [...marks].sort(
    ([aHash, a], [bHash, b]) => Math.sign(a) - Math.sign(b) || Math.abs(b) - Math.abs(a) || (aHash < bHash ? -1 : 1),
  );
  const kept = byWorth.slice(0, MAX_MARKS);
  return kept.map((mark) => mark.join(":")).join(" ");
}

const seal = async (cipher: SelfCipher, text: string): Promise<string> => text && cipher.seal(text).catch(unlessAway);

/** The marks, encrypted, of the version that an edit at `now` makes from `current`. */
export async function marksAfter(
  cipher: SelfCipher,
  policy: Policy,
  current: NostrEvent,
  body: Body,
  now: number,
): Promise<string> {
  const format = FORMATS[policy];
  if (!format) return "";
  const read = (version: Body): Promise<Entries | ""> =>
    entriesOf(cipher, format, version).then(([entries]) => entries, unlessAway);
  const [before, after] = [await read(current), await read(body)];
  if (!before || !after) return lineageOf(current).marks;
  const marks = await marksOf(cipher, current);
  const known = textOf(marks);
  for (const key of new Set([...before.keys(), ...after.keys()])) {
    if (before.get(key) === after.get(key)) continue;
    const hash = shortHash(key);
    if (!before.has(key) && !marks.has(hash)) continue;
    // Later than the mark that it replaces, whatever the clock says.
    const date = Math.max(now, Math.abs(marks.get(hash) ?? 0) + 1);
    marks.set(hash, after.has(key) ? date : -date);
  }
  return textOf(marks) === known ? lineageOf(current).marks : seal(cipher, textOf(marks));
}

/** Keeps the older of two different skills or notes under a name of its own, which is the same on every runtime. */
function keepBoth(newer: NostrEvent, older: NostrEvent): Merged {
  const bodyOf = ({ tags, content }: NostrEvent): Body => ({ tags: withoutLineage(tags), content });
  const wasErased = !newer.content && (areRelated(newer, older) || !lineageOf(newer).last);
  if (!older.content || wasErased) return { extras: [] };
  const { kind, d = "" } = addressOf(older);
  return { extras: [{ address: { kind, d: `${d.slice(0, 50)}-${older.id.slice(0, 6)}` }, body: bodyOf(older) }] };
}

/** Whether nothing is lost with the older of two skills or notes. */
async function isCovered(cipher: SelfCipher, newer: NostrEvent, older: NostrEvent): Promise<boolean> {
  const textIn = async ({ kind, content }: NostrEvent): Promise<string> =>
    kind === 31123 ? content : (await cipher.open(content).catch(unlessAway)) || content;
  const [newText, oldText] = [await textIn(newer), await textIn(older)];
  const [newTags, oldTags] = [newer, older].map(({ tags }) => JSON.stringify(withoutLineage(tags)));
  // A program that does not know the lineage tag moves it into the envelope when it edits a private skill.
  const lineage = older.tags.find((tag) => withoutLineage([tag]).length === 0);
  return (newText === oldText && newTags === oldTags) || Boolean(lineage && newText.includes(JSON.stringify(lineage)));
}

/** Whether it is a soul that a home took from its file for lack of one, and that nobody has edited since. */
async function isUntouchedSeed(cipher: SelfCipher, event: NostrEvent): Promise<boolean> {
  const counts = [...lineageOf(event).counts.values()];
  if (addressOf(event).d !== "soul" || counts.join() !== "1") return false;
  return (await cipher.open(event.content).catch(unlessAway)).includes('["seeded",');
}

/** Moves the first entries to records of their own until the rest fits in one. */
async function overflowOf(
  cipher: SelfCipher,
  format: Format,
  entries: Entries,
  frame: Body,
): Promise<Merged["extras"]> {
  const extras: Merged["extras"] = [];
  while (format.overflow && byteLength(format.join(entries, frame).content) > MAX_RECORD_BYTES - 2000) {
    const moved: Entries = new Map();
    let bytes = 0;
    for (const [key, text] of entries) {
      bytes += byteLength(text) + 2;
      if (moved.size > 0 && bytes > OVERFLOW_BYTES) break;
      moved.set(key, text);
      entries.delete(key);
    }
    const { content } = format.join(moved, { tags: [], content: "" });
    const address = { kind: 30078, d: format.overflow + shortHash(content) };
    extras.push({ address, body: { tags: [], content: await cipher.seal(content) } });
  }
  return extras;
}

/** Rejects if either cannot be read, or the result is too large for a relay. */
export async function merge(
  cipher: SelfCipher,
  policy: Policy,
  versions: [NostrEvent, NostrEvent],
  descent: Descent | undefined,
): Promise<Merged> {
  const [newer = versions[0], older = versions[1]] = versions.toSorted(newestFirst);
  const format = FORMATS[policy];
  // An heir with the earlier date, as after a wrong clock, has to be signed again before relays will take it.
  const heirAlone: Merged =
    descent?.heir === older ? { body: older, marks: lineageOf(older).marks, extras: [] } : { extras: [] };
  if (descent && (descent.certain || !format)) return heirAlone;
  if (!format) {
    if (await isCovered(cipher, newer, older)) return { extras: [] };
    return older.content && (await isUntouchedSeed(cipher, newer))
      ? { body: older, extras: [] }
      : keepBoth(newer, older);
  }

  const [[newEntries, frame], [oldEntries]] = [
    await entriesOf(cipher, format, newer),
    await entriesOf(cipher, format, older),
  ];
  const [newMarks, oldMarks] = [await marksOf(cipher, newer), await marksOf(cipher, older)];
  // Versions by other programs show their kinship only by what they hold.
  const overlaps = [...oldEntries.keys()]
    .filter((key) => format.showsKinship?.(key) ?? true)
    .some((key) => newEntries.has(key) || newMarks.has(shortHash(key)));
  if (descent && (overlaps || (newEntries.size === 0 && lineageOf(newer).isOthers))) return heirAlone;

  const marks = new Map(newMarks);
  const rank = (mark = 0): number => Math.abs(mark) + (mark < 0 ? (format.removalIsFinal ? 2 ** 40 : 0.5) : 0);
  for (const [hash, mark] of oldMarks) if (rank(mark) > rank(marks.get(hash))) marks.set(hash, mark);

  const isSeparate = !areRelated(newer, older);
  const entries: Entries = new Map();
  for (const key of new Set([...oldEntries.keys(), ...newEntries.keys()])) {
    const hash = shortHash(key);
    const mark = marks.get(hash) ?? 0;
    // A history that began elsewhere has added the entry by itself, and perhaps after the other removed it.
    const isAddedAnew = isSeparate && !format.removalIsFinal && newEntries.has(key) && newer.created_at > -mark;
    if (mark < 0 && !isAddedAnew) continue;
    if (mark < 0) marks.set(hash, newer.created_at);
    const texts = [newEntries.get(key), oldEntries.get(key)];
    if (!isSeparate && rank(oldMarks.get(hash)) > rank(newMarks.get(hash))) texts.reverse();
    const [winner = "", loser = winner] = texts.filter((text) => text !== undefined);
    entries.set(key, winner === loser ? winner : (format.combine?.(winner, loser, key) ?? winner));
  }

  const extras = await overflowOf(cipher, format, entries, frame);
  const joined = format.join(entries, frame);
  const result = format.split(joined);
  const isNewer = result.size === newEntries.size && [...result].every(([key, text]) => newEntries.get(key) === text);
  if (isNewer && textOf(marks) === textOf(newMarks)) return { extras };
  const body = {
    ...joined,
    content: format.isPlain ? joined.content : joined.content && (await cipher.seal(joined.content)),
  };
  const largest = Math.max(MAX_LIST_BYTES, ...versions.map((event) => byteLength(JSON.stringify(event))));
  // Follow lists are often larger, and relays make room for them.
  if (newer.kind !== 3 && byteLength(JSON.stringify(body)) > largest) throw new Error("Together they are too large.");
  return { body, marks: await seal(cipher, textOf(marks)), extras };
}
