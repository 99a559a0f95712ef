import { defineTool, type Tool } from "@didactyl/core";
import type { Host } from "@didactyl/nostr";
import { seconds } from "@didactyl/util";
import * as z from "zod";
import type { Finder } from "../lookup/finder.ts";
import { findTarget, relayHintFor } from "../lookup/target.ts";
import { describeEvent } from "../shared/describe.ts";
import { REACTION } from "../shared/kinds.ts";
import { publish } from "../shared/publish.ts";
import { addressOf, parseEventReference, withHints } from "../shared/references.ts";

const MAX_EMOJI_LENGTH = 32;

const isOneSymbol = (text: string): boolean =>
  text.length <= MAX_EMOJI_LENGTH && [...new Intl.Segmenter().segment(text)].length <= 1;

/** Publishes a reaction (NIP-25). */
export function reactTool(host: Host, finder: Finder): Tool {
  return defineTool({
    name: "nostr_react",
    description: "React to an event in public.",
    reads: [],
    input: z.object({
      event_id: z.string().describe("hex, nevent or naddr"),
      content: z
        .string()
        .trim()
        .refine(isOneSymbol, 'must be "+", "-" or one emoji. For words, reply with nostr_post')
        .optional()
        .describe('"+" (like, the default), "-" or an emoji'),
    }),
    effect: ({ event_id }) => withHints(host, "send", [parseEventReference(event_id)]),
    describe({ event_id, content = "" }) {
      const word = content === "-" ? "dislike" : content === "+" || content === "" ? "like" : undefined;
      const post = describeEvent("About", parseEventReference(event_id), finder);
      return {
        summary: `${word ?? "react to"} this post in public`,
        arguments: { event_id: post, content: word ? [] : "Reaction" },
      };
    },
    async run({ event_id, content }, call) {
      const event = await call.once("event", async () => {
        const reference = parseEventReference(event_id);
        const target = await findTarget(finder, reference, call.signal);
        const relay = await relayHintFor(host, target, reference);
        const address = addressOf(target);
        const tags = [
          ["e", target.id, relay, target.pubkey],
          ...(address ? [["a", address, relay, target.pubkey]] : []),
          ["p", target.pubkey, relay],
          ["k", `${target.kind}`],
        ];
        const template = { kind: REACTION, content: content || "+", tags, created_at: seconds(host.clock) };
        return host.signer.signEvent(template, call.signal);
      });
      return publish(host, event, call.signal);
    },
  });
}
