// Fits events, in their readable form, into one result.
import type { CallContext } from "@didactyl/core";
import { type Host, newestFirst } from "@didactyl/nostr";
import { openReadable, type Readable, type ReadableOptions } from "@didactyl/nostr/reading";
import type { NostrEvent } from "@didactyl/signer-interface";
import { byteLength } from "@didactyl/util";
import { countFitting, jsonSize } from "../shared/fit.ts";

/** Kept free for the fields that every result gets, and for saying what was left out. */
const FRAME_BYTES = 600;
/** Texts are shortened until all events fit, but not below this length. After that events are left out. */
const MIN_TEXT_LENGTH = 280;
/** No entry's handle, age and name are shorter. */
const MIN_HEAD_BYTES = 18;

export interface ListingOptions extends ReadableOptions {
  maxTextLength: number;
  /** Puts events in the order of reading. Newest first unless given. */
  arrange?(events: NostrEvent[]): NostrEvent[];
  /** The result's other fields, which take up room too. */
  rest: object;
}

export interface Listing {
  shown: NostrEvent[];
  entries: string[];
  readable: Readable;
}

/** How many of the first events could fit at best. Names and quotes are fetched for no more than these. */
export function mostThatFit(events: NostrEvent[], call: CallContext): number {
  const least = ({ kind, content }: NostrEvent): number =>
    MIN_HEAD_BYTES + (kind === 1 ? Math.min(content.replace(/n[a-z]+1\w{50,}/g, "").length, MIN_TEXT_LENGTH) : 0);
  return Math.max(1, countFitting(events, call.maxOutputBytes - FRAME_BYTES, least));
}

/** Lists as many of the first `ranked` events as fit, and labels the call by what they show. */
export async function list(
  host: Host,
  ranked: NostrEvent[],
  call: CallContext,
  options: ListingOptions,
): Promise<Listing> {
  const { maxTextLength, rest, arrange = (events) => events.toSorted(newestFirst) } = options;
  const candidates = ranked.slice(0, mostThatFit(ranked, call));
  const readable = await openReadable(host, candidates, options);
  call.reads(readable.isForeign ? ["foreign"] : []);
  const room = call.maxOutputBytes - FRAME_BYTES - byteLength(JSON.stringify(rest));
  function attempt(count: number, length: number): Listing {
    const shown = arrange(candidates.slice(0, count));
    return { shown, entries: readable.entries(shown, length), readable };
  }
  const fits = ({ entries }: Listing): boolean => jsonSize(entries) <= room;

  for (let length = maxTextLength; length > MIN_TEXT_LENGTH && candidates.length === ranked.length; length *= 0.7) {
    const all = attempt(candidates.length, Math.floor(length));
    if (fits(all)) return all;
  }
  let [low, high] = [1, candidates.length];
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    if (fits(attempt(middle, MIN_TEXT_LENGTH))) low = middle;
    else high = middle - 1;
  }
  return attempt(low, MIN_TEXT_LENGTH);
}

/** The sentences that apply, as one text. */
export const sentences = (...some: (string | false | undefined)[]): string | undefined =>
  some.filter(Boolean).join(" ") || undefined;

/** Each author's first event before anyone's second, and so on, so that nobody can crowd the others out. */
export function inTurns(events: NostrEvent[], authorOf = ({ pubkey }: NostrEvent): string => pubkey): NostrEvent[] {
  const counts = new Map<string, number>();
  const numbered = events.map((event) => {
    const turn = counts.get(authorOf(event)) ?? 0;
    counts.set(authorOf(event), turn + 1);
    return { event, turn };
  });
  return numbered.sort((a, b) => a.turn - b.turn).map(({ event }) => event);
}
