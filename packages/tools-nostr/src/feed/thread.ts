import { defineTool, type Tool } from "@didactyl/core";
import type { Host } from "@didactyl/nostr";
import { mutesOf, targetOf } from "@didactyl/nostr/reading";
import type { NostrEvent } from "@didactyl/signer-interface";
import { DidactylError, plural } from "@didactyl/util";
import * as z from "zod";
import { type Finder, READING_TIMEOUT_MS, searchFor } from "../lookup/finder.ts";
import { isOurs } from "../lookup/visibility.ts";
import { describeEvent } from "../shared/describe.ts";
import { REACTION, REPOST_KINDS, ZAP_RECEIPT } from "../shared/kinds.ts";
import { type EventReference, parseEventReference, withHints } from "../shared/references.ts";
import { gatherThread } from "./gather-thread.ts";
import { list, sentences } from "./listing.ts";

const MAX_TEXT_LENGTH = 8000;

/** The event itself or, for a repost, a reaction or a zap, the post that it is about. */
async function focusOf(finder: Finder, reference: EventReference, signal: AbortSignal): Promise<NostrEvent> {
  const { events, incomplete } = await finder.find([searchFor(reference)], signal);
  const [event] = events;
  if (!event)
    throw new DidactylError("not_found", `No public event with that id was found. ${incomplete ?? ""}`.trim());
  const target = [...REPOST_KINDS, REACTION, ZAP_RECEIPT].includes(event.kind) ? targetOf(event) : undefined;
  if (!target) return event;
  const search = { ...searchFor(parseEventReference(target.key)), writers: [target.author ?? event.pubkey] };
  return (await finder.find([search], signal)).events[0] ?? event;
}

export function threadTool(host: Host, finder: Finder): Tool {
  return defineTool({
    name: "nostr_thread",
    oftenReadOnly: true,
    description: "The whole thread around a post, in reading order.",
    group: "feed",
    reads: ["foreign"],
    timeoutMs: READING_TIMEOUT_MS,
    input: z.object({ event_id: z.string().describe("A handle, hex, note, nevent or naddr") }),
    effect: ({ event_id }) => withHints(host, "none", [parseEventReference(event_id)]),
    describe: ({ event_id }) => ({
      summary: "ask another relay for this thread",
      arguments: { event_id: describeEvent("Around", parseEventReference(event_id), finder) },
    }),
    async run({ event_id }, call) {
      call.reads([]);
      const { signal } = call;
      const reference = parseEventReference(event_id);
      const focus = await focusOf(finder, reference, signal);
      const thread = await gatherThread(finder, focus, { hints: reference.hints, clock: host.clock, signal });
      const { path, missing, incomplete } = thread;
      const mutes = mutesOf(host);
      // A muted thread is shown if it is asked for, so only people and words count here.
      const isMuted = (event: NostrEvent): boolean =>
        mutes.hides({ ...event, id: "", tags: event.tags.filter(([name = ""]) => !/^e$/i.test(name)) });
      const events = thread.events.filter((event) => event === focus || !isMuted(event));
      const muted = thread.events.length - events.length;

      const follows = host.directory.follows();
      const rankOf = (event: NostrEvent): number =>
        [
          event === focus,
          event === events[0],
          path.has(event),
          isOurs(host, event.pubkey) || follows.has(event.pubkey),
          targetOf(event)?.key === focus.id,
          true,
        ].indexOf(true);
      const ranked = events.map((event) => ({ event, rank: rankOf(event) })).sort((a, b) => a.rank - b.rank);
      const { shown, entries, readable } = await list(
        host,
        ranked.map(({ event }) => event),
        call,
        {
          ...finder.readableOptions(signal),
          maxTextLength: MAX_TEXT_LENGTH,
          rest: { incomplete },
          arrange(some) {
            const chosen = new Set(some);
            return events.filter((event) => chosen.has(event));
          },
        },
      );
      const left_out = sentences(
        shown.length < events.length &&
          `${events.length - shown.length} of ${events.length} posts did not fit. The way to this one and the admin's follows come first.`,
        missing > 0 && `${plural(missing, "post")} that others answer could not be found.`,
        muted > 0 && `The admin's mute list hid ${plural(muted, "post")}.`,
      );
      return { asked_for: readable.handleOf(focus), left_out, incomplete, thread: entries };
    },
  });
}
