import { type Action, defineTool, type Tool } from "@didactyl/core";
import type { Host } from "@didactyl/nostr";
import { seconds } from "@didactyl/util";
import * as z from "zod";
import type { Finder } from "../lookup/finder.ts";
import { findTarget, relayHintFor, withoutHints } from "../lookup/target.ts";
import { AS_ADMIN_TIMEOUT_MS, adminOf, asSchema, publishAsAdmin } from "../shared/as-admin.ts";
import { describeEvent } from "../shared/describe.ts";
import { REACTION } from "../shared/kinds.ts";
import { publish } from "../shared/publish.ts";
import { addressOf, type EventReference, parseEventReference, withHints } from "../shared/references.ts";
import type { Post } from "./responses.ts";

const MAX_EMOJI_LENGTH = 32;

const isOneSymbol = (text: string): boolean =>
  text.length <= MAX_EMOJI_LENGTH && [...new Intl.Segmenter().segment(text)].length <= 1;

/** Publishes a reaction (NIP-25). */
export function reactTool(host: Host, finder: Finder): Tool {
  async function reactionTo(
    reference: EventReference,
    content: string | undefined,
    signal: AbortSignal,
  ): Promise<Post> {
    const target = await findTarget(finder, reference, signal);
    const relay = await relayHintFor(host, target, reference);
    const address = addressOf(target);
    const tags = [
      ["e", target.id, relay, target.pubkey],
      ...(address ? [["a", address, relay, target.pubkey]] : []),
      ["p", target.pubkey, relay],
      ["k", `${target.kind}`],
    ];
    return { kind: REACTION, content: content || "+", tags };
  }

  async function proposeAsAdmin(reference: EventReference, content: string | undefined): Promise<Action> {
    const admin = await adminOf(host);
    // Without a signer this throws, before any relay is asked.
    admin.pubkey();
    return admin.propose(await reactionTo(withoutHints(reference), content, host.stopping));
  }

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
      as: asSchema,
    }),
    timeoutMs: AS_ADMIN_TIMEOUT_MS,
    effect({ event_id, content, as }) {
      const reference = parseEventReference(event_id);
      return as === "admin" ? proposeAsAdmin(reference, content) : withHints(host, "send", [reference]);
    },
    describe({ event_id, content = "", as }) {
      const word = content === "-" ? "dislike" : content === "+" || content === "" ? "like" : undefined;
      const post = describeEvent("About", parseEventReference(event_id), finder);
      return {
        summary: `${word ?? "react to"} this post in public${as === "admin" ? ", as you" : ""}`,
        arguments: { event_id: post, content: word ? [] : "Reaction", as: [] },
      };
    },
    async run({ event_id, content, as }, call) {
      if (as === "admin") return publishAsAdmin(host, call);
      const event = await call.once("event", async () => {
        const reaction = await reactionTo(parseEventReference(event_id), content, call.signal);
        return host.signer.signEvent({ ...reaction, created_at: seconds(host.clock) }, call.signal);
      });
      return publish(host, event, call.signal);
    },
  });
}
