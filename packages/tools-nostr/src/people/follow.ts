import { defineTool, type Tool } from "@didactyl/core";
import { type Host, tagValues } from "@didactyl/nostr";
import * as z from "zod";
import { FOLLOWS } from "../shared/kinds.ts";
import { parsePerson } from "../shared/references.ts";
import { editOutcome } from "../shared/reports.ts";

export function followTool(host: Host): Tool {
  return defineTool({
    name: "nostr_follow",
    description: "Follow or unfollow someone, on your own public follow list.",
    reads: [],
    input: z.object({
      pubkey: z.string().describe('npub, hex or "admin"'),
      remove: z.boolean().optional().describe("Unfollow"),
    }),
    effect({ pubkey }) {
      parsePerson(host, pubkey);
      return { effect: "send" };
    },
    describe: ({ pubkey, remove }) => ({
      summary: `${remove ? "unfollow" : "follow"} this person in public`,
      arguments: { pubkey: { label: "Person", person: parsePerson(host, pubkey).pubkey }, remove: [] },
    }),
    async run({ remove = false, ...input }) {
      const { pubkey } = parsePerson(host, input.pubkey);
      const written = await host.store.edit({ kind: FOLLOWS }, (current) => {
        const { tags = [], content = "" } = current ?? {};
        const others = tags.filter(([name, value]) => name !== "p" || value?.toLowerCase() !== pubkey);
        const follows = others.length < tags.length;
        if (follows !== remove) return undefined;
        return { content, tags: remove ? others : [...tags, ["p", pubkey]] };
      });
      const follows = new Set(tagValues(written.event ?? { tags: [] }, "p")).size;
      return { pubkey, following: !remove, follows, ...editOutcome(host, written) };
    },
  });
}
