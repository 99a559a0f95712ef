// Finds all of the thread that an event is in (NIP-10, NIP-22). Most replies name the root, so one round of requests
// brings them. Further rounds follow those that name only their parent.
import { type Filter, newestFirst } from "@didactyl/nostr";
import { type Pointer, rootOf, targetOf } from "@didactyl/nostr/reading";
import type { NostrEvent } from "@didactyl/signer-interface";
import { type Clock, elapsed, messageOf, union } from "@didactyl/util";
import { type Finder, type Search, searchFor } from "../lookup/finder.ts";
import { COMMENT, NOTE } from "../shared/kinds.ts";
import { addressOf, HEX_ID, parseEventReference } from "../shared/references.ts";

const REPLY_KINDS = [NOTE, COMMENT];
const MAX_EVENTS = 1000;
const MAX_ROUNDS = 100;
const DEADLINE_MS = 25_000;
const IDS_PER_FILTER = 200;
const MAX_WRITERS = 50;

export interface Thread {
  /** In reading order: each reply after what it answers, and replies to one event oldest first. */
  events: NostrEvent[];
  /** The given event and all that it follows from. */
  path: Set<NostrEvent>;
  /** How many events are answered here but were not found. */
  missing: number;
  incomplete?: string;
}

const keysOf = (event: NostrEvent): string[] => [event.id, addressOf(event) ?? []].flat();
const parentOf = (event: NostrEvent): Pointer | undefined =>
  REPLY_KINDS.includes(event.kind) ? targetOf(event) : undefined;
const pointersOf = (event: NostrEvent): Pointer[] => [parentOf(event) ?? [], rootOf(event) ?? []].flat();

/** What is known so far: the events by each of their keys, and which of them are the thread's. */
function survey(focus: NostrEvent, found: Map<string, NostrEvent>) {
  const path = new Set([focus]);
  for (const event of path) for (const { key } of pointersOf(event)) path.add(found.get(key) ?? event);
  const members = new Set(path);
  // A missing root still ties its replies together.
  const keys = new Set([...path].flatMap((event) => [...keysOf(event), ...pointersOf(event).map(({ key }) => key)]));
  const others = union([...found.values()])
    .sort(newestFirst)
    .reverse()
    .map((event) => ({ event, pointers: pointersOf(event) }));
  for (let before = 0; before < members.size; ) {
    before = members.size;
    for (const { event, pointers } of others) {
      if (members.has(event) || !pointers.some(({ key }) => keys.has(key))) continue;
      members.add(event);
      for (const key of keysOf(event)) keys.add(key);
    }
  }
  const absent = [...members].flatMap(pointersOf).filter(({ key }) => !found.has(key));
  return { path, members, keys, absent };
}

/** A reply whose parent is missing goes under the root. */
function inReadingOrder(members: Set<NostrEvent>, found: Map<string, NostrEvent>): NostrEvent[] {
  const children = new Map<NostrEvent | undefined, NostrEvent[]>();
  const all = [...members].sort(newestFirst).reverse();
  for (const event of all) {
    const parent = pointersOf(event)
      .map(({ key }) => found.get(key))
      .find((each) => each && each !== event && members.has(each));
    children.set(parent, [...(children.get(parent) ?? []), event]);
  }
  const from = (parent?: NostrEvent): NostrEvent[] =>
    (children.get(parent) ?? []).flatMap((each) => [each, ...from(each)]);
  return from();
}

function batches(keys: string[]): string[][] {
  const count = Math.ceil(keys.length / IDS_PER_FILTER);
  return Array.from({ length: count }, (_, at) => keys.slice(at * IDS_PER_FILTER, (at + 1) * IDS_PER_FILTER));
}

function searchesAbove(absent: Pointer[], where: Omit<Search, "filter">): Search[] {
  const keys = union(absent.map(({ key }) => key));
  const writers = union(
    absent.flatMap(({ author }) => author ?? []),
    where.writers,
  ).slice(0, MAX_WRITERS);
  const addresses = keys.filter((key) => !HEX_ID.test(key)).slice(0, 3);
  return [
    ...batches(keys.filter((key) => HEX_ID.test(key))).map((ids) => ({ ...where, writers, filter: { ids } })),
    ...addresses.map((key) => ({ ...searchFor(parseEventReference(key)), verbatim: true })),
  ];
}

/** Comments name their root in an upper-case tag. */
function searchesBelow(keys: string[], roots: string[], where: Omit<Search, "filter">): Search[] {
  const tagged = (letter: string, kinds: number[], values: string[]): Search[] =>
    batches(values.filter((key) => HEX_ID.test(key) === /e/i.test(letter))).map((batch) => ({
      ...where,
      filter: { kinds, limit: MAX_EVENTS, [`#${letter}`]: batch } as Filter,
    }));
  return [
    ...["e", "a"].flatMap((letter) => tagged(letter, REPLY_KINDS, keys)),
    ...["E", "A"].flatMap((letter) => tagged(letter, [COMMENT], roots)),
  ];
}

/** `hints` are relays that the gate has seen. Those in the events' tags are not followed. */
export async function gatherThread(
  finder: Finder,
  focus: NostrEvent,
  { hints, clock, signal }: { hints: string[]; clock: Clock; signal: AbortSignal },
): Promise<Thread> {
  const deadline = elapsed(clock) + DEADLINE_MS;
  const found = new Map(keysOf(focus).map((key) => [key, focus]));
  const [fetched, answered] = [new Set<string>(), new Set<string>()];
  let incomplete: string | undefined;
  for (let round = 0; ; round++) {
    const { path, members, keys, absent } = survey(focus, found);
    const top = [...path].find((event) => !parentOf(event)) ?? focus;
    const roots = [...keysOf(top), rootOf(top)?.key ?? []].flat();
    const readers = union([top.pubkey, focus.pubkey]);
    const writers = union([...members].map(({ pubkey }) => pubkey)).slice(0, MAX_WRITERS);
    const where = { hints, readers, writers, verbatim: true };
    // Those who joined since the last round may keep replies on relays of their own, so the root is asked about again.
    const hasNewPeople = writers.filter((key) => !answered.has(key) && answered.add(key)).length > 0;
    const unasked = union(
      [...keys].filter((key) => !answered.has(key)),
      hasNewPeople && members.size < 100 ? roots : [],
    );
    const searches = [
      ...searchesAbove(
        absent.filter(({ key }) => !fetched.has(key)),
        where,
      ),
      ...searchesBelow(
        unasked,
        roots.filter((key) => unasked.includes(key)),
        where,
      ),
    ];
    const isOver = round >= MAX_ROUNDS || members.size >= MAX_EVENTS || elapsed(clock) >= deadline;
    if (searches.length === 0 || isOver) {
      const cut = searches.length > 0 ? "The thread is too large to be read to its end." : [];
      const missing = union(absent.map(({ key }) => key)).length;
      return {
        events: inReadingOrder(members, found),
        path,
        missing,
        incomplete: [incomplete ?? [], cut].flat().join(" ") || undefined,
      };
    }
    for (const { key } of absent) fetched.add(key);
    for (const key of unasked) answered.add(key);
    const more = await finder
      .find(searches, signal)
      .catch((error: unknown) => ({ events: [], incomplete: messageOf(error) }));
    signal.throwIfAborted();
    incomplete ??= more.incomplete;
    for (const event of more.events) {
      if (!found.has(event.id)) for (const key of keysOf(event)) if (!found.has(key)) found.set(key, event);
    }
  }
}
