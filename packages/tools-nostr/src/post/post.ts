import { defineTool, type Tool } from "@didactyl/core";
import type { Host } from "@didactyl/nostr";
import { seconds } from "@didactyl/util";
import { isAddressableKind, isReplaceableKind } from "nostr-tools/kinds";
import type { Finder } from "../lookup/finder.ts";
import { findTarget, relayHintFor } from "../lookup/target.ts";
import { describeEvent, describeTags } from "../shared/describe.ts";
import { ARTICLE, NOTE, REPOST_KINDS } from "../shared/kinds.ts";
import { publish } from "../shared/publish.ts";
import { withHints } from "../shared/references.ts";
import { distinctTags, normalTag } from "../shared/tags.ts";
import { type Draft, draftOf, postSchema } from "./draft.ts";
import { markPost } from "./foreign-posts.ts";
import { postVersion } from "./replaceable.ts";
import { type Post, replyTo, repostOf } from "./responses.ts";

export function postTool(host: Host, finder: Finder): Tool {
  async function complete(draft: Draft, signal: AbortSignal): Promise<Post> {
    const { kind, content, tags, implied, target, targetInTags } = draft;
    const parent =
      target &&
      (await findTarget(finder, target, signal).catch((error) => {
        if (!targetInTags || kind !== NOTE) throw error;
      }));
    if (!parent) return { kind, content, tags: [...tags, ...implied] };
    const relay = await relayHintFor(host, parent, target);
    const response = REPOST_KINDS.includes(kind)
      ? repostOf(parent, relay)
      : { content, ...replyTo(host, parent, relay) };
    const others = tags.filter(([name = "", , , marker]) => !/^[eakEAK]$/.test(name) || marker === "mention");
    return { ...response, tags: [...response.tags, ...others, ...implied] };
  }

  return defineTool({
    name: "nostr_post",
    description: "Publish in public, as yourself. Replies, #hashtags and npub or nevent mentions are tagged for you.",
    core: true,
    reads: [],
    input: postSchema,
    effect(input) {
      const { effect, target } = draftOf(host, input);
      return withHints(host, effect, target ? [target] : []);
    },
    describe(input) {
      const { kind, content, implied, target, targetInTags } = draftOf(host, input);
      const isRepost = REPOST_KINDS.includes(kind);
      const what = kind === ARTICLE ? "this article" : target ? "this reply" : "this";
      const mentions = implied.filter(([name]) => name !== "t").map((tag) => tag.slice(0, 2));
      const tags = input.tags?.map(([name = "", value = "", ...rest]) => [...normalTag(host, name, value), ...rest]);
      const parent = target && !targetInTags && describeEvent(isRepost ? "Repost" : "In reply to", target, finder);
      return {
        summary: isRepost ? "repost this in public" : `post ${what} in public`,
        arguments: {
          kind: kind === NOTE || kind === ARTICLE || isRepost ? [] : "Event kind",
          reply_to: parent || undefined,
          d: "It replaces any post of mine with the name",
          title: "Title",
          content: content ? [{ label: "My text", value: content }, ...describeTags("It names", mentions, finder)] : [],
          tags: tags && describeTags("It tags", tags, finder),
        },
      };
    },
    async run(input, call) {
      const draft = draftOf(host, input);
      if (isReplaceableKind(draft.kind) || isAddressableKind(draft.kind)) return postVersion(host, draft, call);
      const event = await call.once("event", async () => {
        const { kind, content, tags } = await complete(draft, call.signal);
        const template = { kind, content, tags: distinctTags(tags), created_at: seconds(host.clock) };
        return host.signer.signEvent(template, call.signal);
      });
      await markPost(host, call, event.id);
      return publish(host, event, call.signal);
    },
  });
}
