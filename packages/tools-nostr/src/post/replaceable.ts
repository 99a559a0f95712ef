import type { CallContext } from "@didactyl/core";
import { type Body, type Host, tagValue } from "@didactyl/nostr";
import type { NostrEvent } from "@didactyl/signer-interface";
import { seconds } from "@didactyl/util";
import { isAddressableKind } from "nostr-tools/kinds";
import { naddrEncode } from "nostr-tools/nip19";
import { ARTICLE } from "../shared/kinds.ts";
import { mentionedIn } from "../shared/publish.ts";
import { deliveryOf } from "../shared/reports.ts";
import { distinctTags, keyOf } from "../shared/tags.ts";
import type { Draft } from "./draft.ts";
import { markPost } from "./foreign-posts.ts";
import { PROSE_KINDS } from "./kinds.ts";
import { tagsImpliedBy } from "./prose.ts";

/** Publishes an article, or any other event that has versions, through the store. */
export async function postVersion(host: Host, draft: Draft, call: CallContext): Promise<object> {
  const { kind } = draft;
  const addressable = isAddressableKind(kind);
  const chosen = addressable ? tagValue(draft, "d") : "";
  const d = chosen ?? (await call.once("d", () => newIdentifier(tagValue(draft, "title") ?? headingOf(draft.content))));
  await markPost(host, call, `${kind}:${host.pubkey}:${d}`);
  const { event, changed, answered, failed } = await call.once("version", () =>
    host.store.edit({ kind, d }, (current) => nextVersion(host, draft, current), { fresh: chosen === undefined }),
  );
  // The event is sent again in two cases. If this version already existed, as after a crash, sending it shows which
  // relays have it. And the store writes only to our relays, so people who are mentioned still need it sent to theirs.
  const mentions = event ? mentionedIn(host, event) : [];
  const again = event && (!changed || (answered.length > 0 && mentions.length > 0));
  const report = again ? await host.send([{ events: [event], route: { to: "own", mentions } }]) : { answered, failed };
  return {
    event_id: event?.id,
    ...deliveryOf(host, report, `It is kept and offered to them again. To change it, post with d "${d}".`),
    ...(addressable && { d, naddr: naddrEncode({ kind, pubkey: host.pubkey, identifier: d }) }),
  };
}

/** A `d` tag made from the title. Its random suffix keeps a second "Weekly notes" from replacing the first. */
function newIdentifier(title = ""): string {
  const words =
    title
      .normalize("NFKD")
      .toLowerCase()
      .replace(/\p{M}/gu, "")
      .match(/[a-z0-9]{1,20}/g) ?? [];
  const [random = 0] = crypto.getRandomValues(new Uint32Array(1));
  return [...words.slice(0, 6), random.toString(36)].join("-");
}

function headingOf(markdown: string): string | undefined {
  return /^#{1,2} +(\S.{0,199})/.exec(markdown.trimStart())?.[1]?.trim();
}

/**
 * The edited event, or undefined if nothing changes. It keeps the old tags, except those that the draft replaces and
 * those for the old text's mentions and hashtags.
 */
function nextVersion(host: Host, draft: Draft, current: NostrEvent | undefined): Body | undefined {
  const { kind, content } = draft;
  const given = new Set(draft.tags.map(([name]) => name));
  const outdated = new Set(current && PROSE_KINDS.includes(kind) ? tagsImpliedBy(current.content).map(keyOf) : []);
  const kept = current?.tags.filter((tag) => !given.has(tag[0]) && !outdated.has(keyOf(tag))) ?? [];
  const tags = distinctTags([...draft.tags, ...kept, ...draft.implied]);
  if (kind === ARTICLE) {
    const defaults = { title: headingOf(content), published_at: String(current?.created_at ?? seconds(host.clock)) };
    for (const [name, value] of Object.entries(defaults)) {
      if (value && tagValue({ tags }, name) === undefined) tags.push([name, value]);
    }
  }
  const fingerprint = (all: string[][]): string => JSON.stringify(all.filter(([name]) => name !== "d").toSorted());
  return current?.content === content && fingerprint(current.tags) === fingerprint(tags)
    ? undefined
    : { content, tags };
}
