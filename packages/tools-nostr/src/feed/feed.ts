import { defineTool, type Tool } from "@didactyl/core";
import type { Host } from "@didactyl/nostr";
import { mutesOf, targetOf } from "@didactyl/nostr/reading";
import type { NostrEvent } from "@didactyl/signer-interface";
import { plural } from "@didactyl/util";
import * as z from "zod";
import { type Finder, READING_TIMEOUT_MS } from "../lookup/finder.ts";
import { authorsIn, POST_KINDS } from "../query/filter.ts";
import { refuseSecrets } from "../shared/text.ts";
import { inTurns, list, sentences } from "./listing.ts";
import { spanInput, spanOf } from "./span.ts";

const DEFAULT_LIMIT = 300;
const MAX_LIMIT = 500;
/** A relay is read no further once it has given this many. */
const MAX_COUNTED = 5000;
const PARTS = 24;
const MAX_TEXT_LENGTH = 2000;
const CHOICE = "Those shown are from the whole span: one for each person first, and what others answered or reposted.";

/**
 * The order in which notes get a place when not all can. Taking the newest would leave a day's digest with its last two
 * hours. The end of an id is as good as random, so equals are spread over the span.
 */
function byWorth(events: NostrEvent[]): NostrEvent[] {
  const responders = new Map<string, Set<string>>();
  const targets = events.map((event) => targetOf(event)?.key);
  events.forEach(({ pubkey }, at) => {
    const key = targets[at];
    if (key) responders.set(key, (responders.get(key) ?? new Set<string>()).add(pubkey));
  });
  const scored = events.map((event, at) => {
    const others = [...(responders.get(event.id) ?? [])].filter((key) => key !== event.pubkey);
    return { event, score: 2 * others.length + (targets[at] ? 0 : 1) };
  });
  scored.sort((a, b) => b.score - a.score || (a.event.id.slice(-8) < b.event.id.slice(-8) ? -1 : 1));
  // The latest notes have had no time to be answered, so the best of each part of the span is moved up.
  const [newest = 0, oldest = 0] = [events[0]?.created_at, events.at(-1)?.created_at];
  const parts = new Set<number>();
  for (const each of scored) {
    const part = Math.floor((PARTS * (newest - each.event.created_at)) / (newest - oldest + 1));
    if (!parts.has(part) && parts.add(part)) each.score += 3;
  }
  return inTurns(scored.sort((a, b) => b.score - a.score).map(({ event }) => event));
}

const countPeople = (events: NostrEvent[]): number => new Set(events.map(({ pubkey }) => pubkey)).size;

export function feedTool(host: Host, finder: Finder): Tool {
  return defineTool({
    name: "nostr_feed",
    description:
      "What the admin's follows posted. Each line has a handle, the age, the name and the text. Every tool takes a " +
      "handle (e…, or p… for a person) as an id; people cannot, so use names in answers. Pass on what was left out.",
    group: "feed",
    effect: "none",
    reads: ["foreign"],
    timeoutMs: READING_TIMEOUT_MS,
    input: z.object({
      ...spanInput,
      limit: z.int().optional().describe("Only the newest so many. Leave it out for a digest"),
      search: z.string().optional().describe('Words, "a phrase", this OR that, -not'),
    }),
    async run(input, call) {
      call.reads([]);
      refuseSecrets(input);
      const search = input.search?.trim();
      const span = spanOf(host, input);
      const authors = await authorsIn(host, "admin_follows");
      const filter = { kinds: POST_KINDS, authors, ...span, limit: MAX_COUNTED, ...(search && { search }) };
      const found = await finder.find([{ filter, isLong: true }], call.signal);
      const mutes = mutesOf(host);
      const events = found.events.filter((event) => !mutes.hides(event));
      const muted = found.events.length - events.length;
      const reached = found.events[MAX_COUNTED - 1]?.created_at;
      const incomplete = sentences(
        found.incomplete,
        reached !== undefined &&
          `Past ${MAX_COUNTED} notes, older ones may be uncounted. For those, add "until":"${reached}".`,
      );

      const limit = input.limit && input.limit > 0 ? Math.min(input.limit, MAX_LIMIT) : undefined;
      const options = {
        ...finder.readableOptions(call.signal),
        assumesFollowed: true,
        maxTextLength: MAX_TEXT_LENGTH,
        rest: { incomplete },
      };
      const newest = events.slice(0, limit);
      const asAsked = limit ? await list(host, newest, call, options) : undefined;
      const isNewest = asAsked?.shown.length === newest.length;
      const { shown, entries } =
        asAsked && isNewest
          ? asAsked
          : await list(host, byWorth(events).slice(0, limit ?? DEFAULT_LIMIT), call, options);

      const next = isNewest && events[shown.length];
      const left_out = sentences(
        shown.length < events.length &&
          `${events.length - shown.length} of ${events.length} notes, and ${countPeople(events) - countPeople(shown)} ` +
            `of the ${countPeople(events)} people who posted.`,
        next && `For older ones, add "until":"${next.created_at}".`,
        shown.length < events.length && !isNewest && `${CHOICE} For others, give search or a shorter span.`,
        muted > 0 && `The admin's mute list hid ${plural(muted, "note")}.`,
      );
      return {
        left_out,
        incomplete,
        people: entries.length > 0 ? "Followed, unless marked." : undefined,
        notes: entries,
      };
    },
  });
}
