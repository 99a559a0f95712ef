// People's profiles (kind 0), fetched together and kept for a while.
import type { NostrEvent } from "@didactyl/signer-interface";
import { elapsed, parseJson, seconds, startOf, union } from "@didactyl/util";
import QuickLRU from "quick-lru";
import * as z from "zod";
import { MAX_CLOCK_SKEW } from "../events.ts";
import { inBatches, type LookUp, oneForEachHost, type ReadingHost } from "./host.ts";

const PROFILE = 0;
const FRESH_MS = 10 * 60_000;
/** How long "has no profile" is believed. */
const ABSENT_MS = 60_000;
const DEADLINE_MS = 6000;

/** A text field in someone else's JSON: cut to length, and left out if it is blank or no text. */
const looseText = (length: number) =>
  z
    .string()
    .trim()
    .transform((text) => (text.length > length ? `${startOf(text, length)}…` : text || undefined))
    .optional()
    .catch(undefined);

const profileSchema = z.object({
  name: looseText(60),
  display_name: looseText(60),
  about: looseText(2000),
  picture: looseText(300),
  banner: looseText(300),
  website: looseText(300),
  nip05: looseText(200),
  lud16: looseText(200),
  lud06: looseText(1000),
  bot: z.boolean().optional().catch(undefined),
});

/** The fields of NIP-01, NIP-05, NIP-24 and NIP-57. One of the wrong type is left out. */
export type Profile = z.output<typeof profileSchema>;

/**
 * What a kind 0 says, if it is readable.
 *
 * @example
 * const name = profileIn(event)?.name;
 */
export function profileIn({ content }: NostrEvent): Profile | undefined {
  return profileSchema.safeParse(parseJson(content)).data;
}

/** A cache of profiles. */
export interface Profiles {
  /** Fetches those that are not fresh. False if some are missing and a relay did not answer. */
  load(pubkeys: string[], options?: { signal?: AbortSignal; lookUp?: LookUp }): Promise<boolean>;
  /** Takes profiles that were found some other way. The newest of each person counts. */
  learn(events: NostrEvent[]): void;
  get(pubkey: string): Profile | undefined;
}

/**
 * The host's cache of profiles.
 *
 * @example
 * await profilesOf(host).load([pubkey]);
 * const name = profilesOf(host).get(pubkey)?.name;
 */
export const profilesOf: (host: ReadingHost) => Profiles = oneForEachHost((host: ReadingHost): Profiles => {
  const { clock } = host;
  const cache = new QuickLRU<string, { until: number; date: number; profile?: Profile }>({ maxSize: 8000 });
  const isStale = (pubkey: string): boolean => elapsed(clock) >= (cache.get(pubkey)?.until ?? Number.NEGATIVE_INFINITY);

  function learn(events: NostrEvent[]): void {
    for (const event of events) {
      const { kind, pubkey, created_at: date } = event;
      if (kind !== PROFILE || date > seconds(clock) + MAX_CLOCK_SKEW) continue;
      const held = cache.get(pubkey);
      const newest = held && held.date > date ? held : { date, profile: profileIn(event) };
      cache.set(pubkey, { ...newest, until: elapsed(clock) + FRESH_MS });
    }
  }

  return {
    learn,
    get: (pubkey) => cache.get(pubkey)?.profile,
    async load(pubkeys, { signal, lookUp } = {}) {
      // Our own are always fetched, since a changed Lightning address decides which zaps count.
      let missing = union(pubkeys).filter((key) => isStale(key) || key === host.pubkey || host.isAdmin(key));
      let isWhole = true;
      const deadline = elapsed(clock) + DEADLINE_MS;
      // A relay may cap its answer, so those who are still missing are asked for again while that brings any.
      for (let before = Number.POSITIVE_INFINITY; missing.length > 0 && missing.length < before; ) {
        before = missing.length;
        const filters = inBatches(missing).map((authors) => ({ kinds: [PROFILE], authors, limit: authors.length }));
        const deadlineMs = Math.max(0, deadline - elapsed(clock));
        const options = { relays: host.directory.searched(), signal, deadlineMs, patient: missing.length > 50 };
        const { events, failed } = await host.transport.query(filters, options);
        learn(events);
        isWhole = failed.length === 0;
        missing = missing.filter(isStale);
        if (events.length < 5) break;
      }
      if (missing.length > 0 && lookUp) learn(await lookUp({ kinds: [PROFILE], authors: missing }, missing));
      missing = missing.filter(isStale);
      const until = elapsed(clock) + ABSENT_MS;
      if (isWhole) for (const key of missing) cache.set(key, { date: 0, ...cache.get(key), until });
      return isWhole || missing.length === 0;
    },
  };
});
