import { defineTool, type Tool } from "@didactyl/core";
import type { Host } from "@didactyl/nostr";
import { checkZaps, mutesOf, namePeople, profilesOf } from "@didactyl/nostr/reading";
import { byteLength } from "@didactyl/util";
import * as z from "zod";
import { type Finder, READING_TIMEOUT_MS } from "../lookup/finder.ts";
import { isOurs, STATE_KINDS } from "../lookup/visibility.ts";
import { holdsMarkedPost } from "../post/foreign-posts.ts";
import { withHints } from "../shared/references.ts";
import { type Facts, fitEntries, type Item, isForeign, itemOf } from "./entries.ts";
import { describeFilter, filterSchema, parseFilter, searchesFor } from "./filter.ts";

/** Kept free for `more`, and for the fields that every result gets. */
const FRAME_BYTES = 300;
const ONE_EVENT_BYTES = 1_000_000;

export function queryTool(host: Host, finder: Finder): Tool {
  async function factsOf(items: Item[], signal: AbortSignal): Promise<Facts> {
    const authors = items.flatMap(({ event, original = event }) => [event.pubkey, original.pubkey]);
    const { zaps } = await checkZaps(
      host,
      items.map(({ event }) => event),
      { signal },
    );
    const senders = [...zaps.values()].map(({ request }) => request.pubkey);
    const others = [...authors, ...senders].filter((pubkey) => !isOurs(host, pubkey));
    const named = others.length > 0 ? await namePeople(host, others, { signal }) : [];
    const people = [...named].map(([key, { standing, namesake }]) => {
      const { display_name, name } = profilesOf(host).get(key) ?? {};
      return [key, { name: display_name ?? name, followed: standing === "followed" || undefined, namesake }] as const;
    });
    return { people: new Map(people), zaps };
  }

  return defineTool({
    name: "nostr_query",
    oftenReadOnly: true,
    description:
      'Read public events, newest first. Filter by tag too: "#e":[id] for replies, "#p":["me"] for mentions, ' +
      '"#t":[hashtag].',
    core: true,
    timeoutMs: READING_TIMEOUT_MS,
    reads: ["foreign"],
    input: z.object({ filter: filterSchema }),
    effect: ({ filter }) => withHints(host, "none", parseFilter(host, filter).hinted),
    describe: ({ filter }) => ({
      summary: "search another relay for posts",
      arguments: { filter: describeFilter(host, filter) },
    }),
    async run({ filter }, call) {
      call.reads([]);
      const request = parseFilter(host, filter);
      const { events: found, incomplete } = await finder.find(await searchesFor(host, request), call.signal);
      const mutes = request.lists.includes("admin_follows") ? mutesOf(host) : undefined;
      const events = found.filter((event) => !mutes?.hides(event));
      const { limit, kinds } = request.filter;
      const items = events.slice(0, limit).map((event) => itemOf(host, event));
      const hidden = [
        kinds?.some((kind) => STATE_KINDS.includes(kind)) && "Your own records and skills are never shown here.",
        request.filter["#h"] && "The messages of groups that you are in are never shown here.",
      ];
      const muted = found.length - events.length || undefined;
      const notes = {
        incomplete,
        muted,
        note: hidden.filter(Boolean).join(" ") || undefined,
      };
      // A list has "until" to go on with. One event has not, so it is given whole, and the agent shows it in parts.
      const most = request.events.length === 1 ? Math.max(ONE_EVENT_BYTES, call.maxOutputBytes) : call.maxOutputBytes;
      const room = most - FRAME_BYTES - byteLength(JSON.stringify(notes));
      const entries = fitEntries(items, await factsOf(items, call.signal), room);
      const shown = items.slice(0, entries.length);
      const posts = shown.flatMap(({ event, original }) => [event, original]);
      if (shown.some((item) => isForeign(host, item)) || (await holdsMarkedPost(host, posts))) call.reads(["foreign"]);
      const next = events[entries.length] ?? (found.length >= limit ? found.at(-1) : undefined);
      const more =
        next && request.events.length !== 1 ? `For older ones, add "until":"${next.created_at}".` : undefined;
      return { events: entries, more, ...notes };
    },
  });
}
