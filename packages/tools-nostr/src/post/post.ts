import { DidactylError, defineTool, type Tool } from "@didactyl/core";
import { type Host, isPrivateHost, seconds, tagValues } from "@didactyl/nostr";
import type { NostrEvent } from "@didactyl/signer-interface";
import { isAddressableKind, isReplaceableKind } from "nostr-tools/kinds";
import { type Finder, searchFor } from "../lookup/finder.ts";
import { NOTE, REPOST_KINDS } from "../shared/kinds.ts";
import { type EventReference, withHints } from "../shared/references.ts";
import { deliveryOf, ownRelays } from "../shared/reports.ts";
import { distinctTags } from "../shared/tags.ts";
import { type Draft, draftOf, postSchema } from "./draft.ts";
import { postVersion } from "./replaceable.ts";
import { type Post, replyTo, repostOf } from "./responses.ts";

const firstPublic = (urls: string[]): string | undefined => urls.find((url) => !isPrivateHost(new URL(url).hostname));

export function postTool(host: Host, finder: Finder): Tool {
  async function findTarget(target: EventReference, signal: AbortSignal): Promise<NostrEvent> {
    const { events, incomplete = "" } = await finder.find([searchFor(target)], signal);
    if (events[0]) return events[0];
    const message = "Nothing was posted: no public event with that id was found. Check it, or give its nevent.";
    throw new DidactylError("not_found", `${message} ${incomplete}`.trim());
  }

  async function complete(draft: Draft, signal: AbortSignal): Promise<Post> {
    const { kind, content, tags, implied, target, targetInTags } = draft;
    const parent =
      target &&
      (await findTarget(target, signal).catch((error) => {
        if (!targetInTags || kind !== NOTE) throw error;
      }));
    if (!parent) return { kind, content, tags: [...tags, ...implied] };
    const lists = await host.directory.listsOf(parent.pubkey).catch(() => undefined);
    const relay = firstPublic([...target.hints, ...(lists?.write ?? []), ...ownRelays(host)]) ?? "";
    const response = REPOST_KINDS.includes(kind)
      ? repostOf(parent, relay)
      : { content, ...replyTo(host, parent, relay) };
    const others = tags.filter(([name = "", , , marker]) => !/^[eakEAK]$/.test(name) || marker === "mention");
    return { ...response, tags: [...response.tags, ...others, ...implied] };
  }

  return defineTool({
    name: "nostr_post",
    description: "Publish in public, as yourself. Replies, #hashtags and npub or nevent mentions are tagged for you.",
    group: "nostr",
    core: true,
    reads: [],
    resumable: true,
    input: postSchema,
    effect(input) {
      const { effect, target } = draftOf(host, input);
      return withHints(host, effect, target ? [target] : []);
    },
    async run(input, call) {
      const draft = draftOf(host, input);
      if (isReplaceableKind(draft.kind) || isAddressableKind(draft.kind)) return postVersion(host, draft, call);
      const event = await call.once("event", async () => {
        const { kind, content, tags } = await complete(draft, call.signal);
        const template = { kind, content, tags: distinctTags(tags), created_at: seconds(host.clock) };
        return host.signer.signEvent(template, call.signal);
      });
      call.signal.throwIfAborted();
      const mentions = tagValues(event, "p").filter((pubkey) => pubkey !== host.pubkey);
      const report = await host.send([{ events: [event], route: { to: "own", mentions } }]);
      return { event_id: event.id, ...deliveryOf(host, report) };
    },
  });
}
