import { defineTool, type Tool } from "@didactyl/core";
import type { Host, ScheduledPost } from "@didactyl/nostr";
import * as z from "zod";
import { adminOf } from "../shared/as-admin.ts";
import { REPOST_KINDS } from "../shared/kinds.ts";
import { shorten } from "../shared/text.ts";

const MAX_TEXT = 280;

/** A repost's content is someone else's note, which would make the result foreign. */
const entryOf = ({ id, at, event: { kind, content } }: ScheduledPost): object =>
  REPOST_KINDS.includes(kind) ? { id, at, repost: true } : { id, at, text: shorten(content, MAX_TEXT) };

export function scheduledTool(host: Host): Tool {
  return defineTool({
    name: "nostr_scheduled",
    description: "List the posts that wait to be published as the admin, or cancel one.",
    reads: ["private"],
    input: z.object({ cancel: z.string().trim().max(100).optional().describe("A post's id") }),
    effect: ({ cancel }) => ({ effect: cancel ? "control" : "none" }),
    describe: () => ({ summary: "cancel this scheduled post of yours", arguments: { cancel: "Its id in /scheduled" } }),
    async run({ cancel }, call) {
      const admin = await adminOf(host);
      if (cancel) return { cancelled: await call.once("cancelled", async () => entryOf(await admin.cancel(cancel))) };
      return { posts: (await admin.scheduled()).map(entryOf) };
    },
  });
}
