import { defineTool, type Tool } from "@didactyl/core";
import { type Host, tagValues } from "@didactyl/nostr";
import { checkZaps, mutesOf, targetOf, type Zap } from "@didactyl/nostr/reading";
import type { NostrEvent } from "@didactyl/signer-interface";
import { plural } from "@didactyl/util";
import * as z from "zod";
import { type Finder, READING_TIMEOUT_MS } from "../lookup/finder.ts";
import { isOurs } from "../lookup/visibility.ts";
import { POST_KINDS } from "../query/filter.ts";
import { COMMENT, REACTION, REPOST_KINDS, ZAP_RECEIPT } from "../shared/kinds.ts";
import { parsePerson } from "../shared/references.ts";
import { inTurns, list, sentences } from "./listing.ts";
import { spanInput, spanOf } from "./span.ts";

const MAX_COUNTED = 5000;
const MAX_LISTED = 200;
/** Reactions and reposts say little one by one, and the totals count them all. */
const MAX_SMALL_LISTED = 40;
const MAX_TEXT_LENGTH = 2000;
const SORTS = ["replies", "mentions", "zaps", "reposts", "reactions"] as const;

function sortOf(event: NostrEvent): (typeof SORTS)[number] {
  if (event.kind === ZAP_RECEIPT) return "zaps";
  if (event.kind === REACTION) return "reactions";
  if (REPOST_KINDS.includes(event.kind)) return "reposts";
  return targetOf(event) || event.kind === COMMENT ? "replies" : "mentions";
}

/** A reaction may carry the keys of a whole thread. It is for the last of them (NIP-25). */
const isFor = (pubkey: string, event: NostrEvent): boolean =>
  event.kind === ZAP_RECEIPT ||
  (event.pubkey !== pubkey && (event.kind !== REACTION || tagValues(event, "p").at(-1) === pubkey));

function totalsOf(events: NostrEvent[], zaps: Map<string, Zap>): Record<string, number> {
  const counts = SORTS.map((sort) => [sort, events.filter((event) => sortOf(event) === sort).length]);
  const millisats = events.reduce((sum, { id }) => sum + Math.round(1000 * (zaps.get(id)?.sats ?? 0)), 0);
  return { ...Object.fromEntries(counts), sats: millisats / 1000 };
}

export function notificationsTool(host: Host, finder: Finder): Tool {
  function whose(of = ""): string {
    const word = of.trim().toLowerCase() || (host.admin() ? "admin" : "me");
    const { pubkey } = parsePerson(host, /^(agent|self|you)$/.test(word) ? "me" : word);
    if (!isOurs(host, pubkey))
      throw new Error('Give "admin" or "me" as of. For anyone else, use nostr_query with "#p".');
    return pubkey;
  }

  return defineTool({
    name: "nostr_notifications",
    description: "Replies, mentions, reactions, reposts and verified zaps, with totals.",
    group: "feed",
    effect: "none",
    reads: ["foreign"],
    timeoutMs: READING_TIMEOUT_MS,
    input: z.object({
      ...spanInput,
      of: z.string().optional().describe('"admin" (the default), or "me" for the agent'),
    }),
    async run(input, call) {
      call.reads([]);
      const pubkey = whose(input.of);
      const span = { ...spanOf(host, input), limit: MAX_COUNTED };
      const filters = [
        { kinds: [...POST_KINDS, REACTION, ZAP_RECEIPT], "#p": [pubkey], ...span },
        { kinds: [COMMENT], "#P": [pubkey], ...span },
      ];
      const where = { writers: [pubkey], readers: [pubkey], isLong: true };
      const found = await finder.find(
        filters.map((filter) => ({ filter, ...where })),
        call.signal,
      );
      const options = finder.readableOptions(call.signal);
      const received = found.events.filter((event) => isFor(pubkey, event));
      const { zaps, unchecked } = await checkZaps(host, received, options);
      const genuine = received.filter(({ id, kind }) => kind !== ZAP_RECEIPT || zaps.has(id));
      const invalid = received.length - genuine.length - unchecked;
      const said = (event: NostrEvent): NostrEvent => zaps.get(event.id)?.request ?? event;
      const mutes = mutesOf(host);
      const events = genuine.filter((event) => !mutes.hides(said(event)));
      const muted = genuine.length - events.length;

      const follows = host.directory.follows();
      const isKnown = (event: NostrEvent): boolean =>
        zaps.has(event.id) || follows.has(event.pubkey) || isOurs(host, event.pubkey);
      const isSmall = (event: NostrEvent): boolean => /reposts|reactions/.test(sortOf(event));
      const knownFirst = (some: NostrEvent[]): NostrEvent[] =>
        [true, false].flatMap((known) =>
          inTurns(
            some.filter((event) => isKnown(event) === known),
            (event) => said(event).pubkey,
          ),
        );
      const ranked = [
        ...knownFirst(events.filter((event) => !isSmall(event))).slice(0, MAX_LISTED),
        ...knownFirst(events.filter(isSmall)).slice(0, MAX_SMALL_LISTED),
      ];
      const incomplete = sentences(
        found.incomplete,
        found.events.length >= MAX_COUNTED && `Past ${MAX_COUNTED} events, older ones may be uncounted.`,
      );
      const rest = {
        of: pubkey === host.pubkey ? "you, the agent" : "the admin",
        totals: totalsOf(events, zaps),
        incomplete,
      };
      const { shown, entries } = await list(host, ranked, call, {
        ...options,
        zaps,
        withParents: true,
        maxTextLength: MAX_TEXT_LENGTH,
        rest,
      });
      const left_out = sentences(
        shown.length < events.length && `${events.length - shown.length} of ${events.length} are only in the totals.`,
        invalid > 0 && `${plural(invalid, "zap receipt")} failed the check, as forged or repeated.`,
        unchecked > 0 &&
          `${plural(unchecked, "zap receipt")} could not be checked: the profile has no Lightning address, or its provider gave no key.`,
        muted > 0 && `The admin's mute list hid ${muted}.`,
      );
      return { ...rest, left_out, notifications: entries };
    },
  });
}
