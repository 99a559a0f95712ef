import { type Action, defineTool, type Tool } from "@didactyl/core";
import type { Host } from "@didactyl/nostr";
import { seconds } from "@didactyl/util";
import { isAddressableKind, isReplaceableKind } from "nostr-tools/kinds";
import type { Finder } from "../lookup/finder.ts";
import { findTarget, relayHintFor, withoutHints } from "../lookup/target.ts";
import { AS_ADMIN_TIMEOUT_MS, adminOf, publishAsAdmin } from "../shared/as-admin.ts";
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
  async function complete(draft: Draft, author: string, signal: AbortSignal): Promise<Post> {
    const { kind, content, tags, implied, target, targetInTags } = draft;
    const parent =
      target &&
      (await findTarget(finder, target, signal).catch((error) => {
        if (!targetInTags || kind !== NOTE) throw error;
      }));
    if (!parent) return { kind, content, tags: distinctTags([...tags, ...implied]) };
    const relay = await relayHintFor(host, parent, target);
    const response = REPOST_KINDS.includes(kind)
      ? repostOf(parent, relay)
      : { content, ...replyTo(author, parent, relay) };
    const others = tags.filter(([name = "", , , marker]) => !/^[eakEAK]$/.test(name) || marker === "mention");
    return { ...response, tags: distinctTags([...response.tags, ...others, ...implied]) };
  }

  async function proposeAsAdmin({ target, ...draft }: Draft, at?: string): Promise<Action> {
    const admin = await adminOf(host);
    const post = await complete({ ...draft, target: target && withoutHints(target) }, admin.pubkey(), host.stopping);
    return admin.propose(post, at || undefined);
  }

  return defineTool({
    name: "nostr_post",
    description:
      "Publish in public, by default as yourself. Replies, #hashtags and npub or nevent mentions are tagged for you.",
    core: true,
    reads: [],
    input: postSchema,
    timeoutMs: AS_ADMIN_TIMEOUT_MS,
    effect(input) {
      if (input.as === "admin") return proposeAsAdmin(draftOf(host, input), input.at);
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
      const isAdmins = input.as === "admin";
      return {
        summary: `${isRepost ? "repost this" : `post ${what}`} in public${isAdmins ? ", as you" : ""}`,
        arguments: {
          as: [],
          at: input.at ? "When" : [],
          kind: kind === NOTE || kind === ARTICLE || isRepost ? [] : "Event kind",
          reply_to: parent || undefined,
          d: "It replaces any post of mine with the name",
          title: "Title",
          content: content
            ? [
                { label: isAdmins ? "Your text" : "My text", value: content },
                ...describeTags("It names", mentions, finder),
              ]
            : [],
          tags: tags && describeTags("It tags", tags, finder),
        },
      };
    },
    async run(input, call) {
      if (input.as === "admin") return publishAsAdmin(host, call);
      const draft = draftOf(host, input);
      if (isReplaceableKind(draft.kind) || isAddressableKind(draft.kind)) return postVersion(host, draft, call);
      const event = await call.once("event", async () => {
        const post = await complete(draft, host.pubkey, call.signal);
        return host.signer.signEvent({ ...post, created_at: seconds(host.clock) }, call.signal);
      });
      await markPost(host, call, event.id);
      return publish(host, event, call.signal);
    },
  });
}
