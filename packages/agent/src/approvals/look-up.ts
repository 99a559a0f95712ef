// Finds the names and the notes that a question shows. All of it is text by others, and any of it may be missing.
import type { DescribedValue, EventPointer } from "@didactyl/core";
import { type Filter, identifierOf, type Network, newestFirst } from "@didactyl/nostr";
import type { NostrEvent } from "@didactyl/signer-interface";
import { parseJson, union, within } from "@didactyl/util";
import * as z from "zod";

/** For the notes, and again for the names. */
const DEADLINE_MS = 1500;
const MAX_LOOKED_UP = 50;
const PROFILE = 0;

const name = z.string().trim().optional().catch(undefined);
const profileSchema = z.object({ name, display_name: name });

export type Relays = Pick<Network, "transport" | "directory" | "clock">;

export interface Found {
  nameOf(pubkey: string): string | undefined;
  isFollowed(pubkey: string): boolean;
  noteAt(pointer: EventPointer): Pick<NostrEvent, "pubkey" | "content"> | undefined;
}

/** Asks only relays that we use anyway, never one that an argument hints at. Never rejects. */
async function ask({ transport, directory, clock }: Relays, filters: Filter[]): Promise<NostrEvent[]> {
  if (filters.length === 0) return [];
  const late = new AbortController();
  // One query for each relay, so that a silent one does not cost the others' answers.
  const events: NostrEvent[] = [];
  const queries = directory.searched().map(async (relay) => {
    events.push(...(await transport.query(filters, { relays: [relay], signal: late.signal })).events);
  });
  await within(clock, DEADLINE_MS, Promise.allSettled(queries));
  late.abort();
  return events.toSorted(newestFirst);
}

const isAt = (pointer: EventPointer, event: NostrEvent): boolean =>
  "id" in pointer
    ? event.id === pointer.id
    : event.kind === pointer.kind && event.pubkey === pointer.author && identifierOf(event) === pointer.d;

export async function lookUp(relays: Relays | undefined, values: DescribedValue[]): Promise<Found> {
  if (!relays) return { nameOf: () => undefined, noteAt: () => undefined, isFollowed: () => false };
  const pointers = values.flatMap((each) => ("event" in each && !each.known ? each.event : [])).slice(0, MAX_LOOKED_UP);
  const ids = pointers.flatMap((pointer) => ("id" in pointer ? pointer.id : []));
  const addresses = pointers.flatMap((pointer) =>
    "id" in pointer
      ? []
      : { kinds: [pointer.kind], authors: [pointer.author], ...(pointer.d && { "#d": [pointer.d] }) },
  );
  const notes = await ask(relays, [...(ids.length > 0 ? [{ ids }] : []), ...addresses]);
  const noteAt: Found["noteAt"] = (pointer) => notes.find((event) => isAt(pointer, event));

  const keys = values.flatMap((each) => {
    if ("event" in each) return (each.known ?? noteAt(each.event))?.pubkey ?? [];
    return "person" in each ? each.person : [];
  });
  const authors = union(keys).slice(0, MAX_LOOKED_UP);
  const profiles = await ask(relays, authors.length > 0 ? [{ kinds: [PROFILE], authors }] : []);
  return {
    noteAt,
    isFollowed: (pubkey) => relays.directory.follows().has(pubkey),
    nameOf(pubkey) {
      const event = profiles.find((each) => each.kind === PROFILE && each.pubkey === pubkey);
      const profile = profileSchema.safeParse(parseJson(event?.content ?? "")).data;
      return profile?.display_name || profile?.name || undefined;
    },
  };
}
