import { defineTool, type Tool } from "@didactyl/core";
import type { Host } from "@didactyl/nostr";
import { profileIn } from "@didactyl/nostr/reading";
import { byteLength } from "@didactyl/util";
import * as z from "zod";
import { chunked } from "../lookup/filters.ts";
import type { Finder } from "../lookup/finder.ts";
import { isOurs, isVisible, STATE_KINDS } from "../lookup/visibility.ts";
import { holdsMarkedPost } from "../post/foreign-posts.ts";
import { PROFILE } from "../shared/kinds.ts";
import { withHints } from "../shared/references.ts";
import { fitEntries, type Item, isForeign, itemOf } from "./entries.ts";
import { describeFilter, filterSchema, parseFilter, searchesFor } from "./filter.ts";

/** Kept free for `more`, and for the fields that every result gets. */
const FRAME_BYTES = 300;
const ONE_EVENT_BYTES = 1_000_000;

export function queryTool(host: Host, finder: Finder): Tool {
  async function namesIn(items: Item[], signal: AbortSignal): Promise<Map<string, string>> {
    const names = new Map<string, string>();
    const authors = new Set(items.flatMap(({ event, original = event }) => [event.pubkey, original.pubkey]));
    const others = [...authors].filter((pubkey) => !isOurs(host, pubkey));
    if (others.length === 0) return names;
    const filters = chunked({ kinds: [PROFILE], authors: others });
    const { events } = await host.transport.query(filters, { relays: host.directory.searched(), signal });
    for (const event of events.toReversed()) {
      const profile = isVisible(host, event) ? profileIn(event) : undefined;
      const name = profile?.display_name ?? profile?.name;
      if (name) names.set(event.pubkey, name);
    }
    return names;
  }

  return defineTool({
    name: "nostr_query",
    oftenReadOnly: true,
    description:
      'Read public events, newest first. Filter by tag too: "#e":[id] for replies, "#p":["me"] for mentions, ' +
      '"#t":[hashtag].',
    core: true,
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
      const { events, incomplete } = await finder.find(await searchesFor(host, request), call.signal);
      const { limit, kinds } = request.filter;
      const items = events.slice(0, limit).map((event) => itemOf(host, event));
      const hidden = kinds?.some((kind) => STATE_KINDS.includes(kind));
      const notes = { incomplete, note: hidden ? "Your own records and skills are never shown here." : undefined };
      // A list has "until" to go on with. One event has not, so it is given whole, and the agent shows it in parts.
      const most = request.events.length === 1 ? Math.max(ONE_EVENT_BYTES, call.maxOutputBytes) : call.maxOutputBytes;
      const room = most - FRAME_BYTES - byteLength(JSON.stringify(notes));
      const entries = fitEntries(items, await namesIn(items, call.signal), room);
      const shown = items.slice(0, entries.length);
      const posts = shown.flatMap(({ event, original }) => [event, original]);
      if (shown.some((item) => isForeign(host, item)) || (await holdsMarkedPost(host, posts))) call.reads(["foreign"]);
      const next = events[entries.length] ?? (entries.length === limit ? events.at(-1) : undefined);
      const more =
        next && request.events.length !== 1 ? `For older ones, add "until":"${next.created_at}".` : undefined;
      return { events: entries, more, ...notes };
    },
  });
}
