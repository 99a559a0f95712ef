// What a DM's text and tags mean, as clients write them.
import { type DirectMessage, tagValue } from "@didactyl/nostr";
import type { OwnMessage } from "./channel.ts";
import { AUTOMATIC } from "./dm-sender.ts";

export const REACTION = 7;
const FILE_MESSAGE = 15;
const MAX_HOPS_READ = 100;
/** Markdown comments ahead of the text, which a client hides from its user. Amethyst has sent `[//]: # (nip18)`. */
const MARKERS =
  /^(?:[\s\p{Cf}]*\[(?:\/\/|comment|_)?\]: ?(?:#|<>) ?(?:\([^()\n]{0,200}\)|"[^"\n]{0,200}"|'[^'\n]{0,200}')){1,8}\s*/iu;

/**
 * Whether other people can read it. A NIP-17 room is the author and all the `p` tags, except those that Amethyst marks
 * as a mention. A kind 4 is encrypted to one reader, whomever else it tags.
 */
export function isInRoom(
  { protocol, from, tags }: Pick<DirectMessage, "protocol" | "from" | "tags">,
  self: string,
): boolean {
  const isOther = ([name, key, , marker]: string[]): boolean =>
    name === "p" && Boolean(key) && marker !== "mention" && ![self, from].includes(key?.toLowerCase() ?? "");
  return protocol === "nip17" && tags.some(isOther);
}

/** The id that it replies to. As in NIP-10, that is the `e` tag marked "reply", or else the last one. */
export function repliedTo({ tags }: Pick<DirectMessage, "tags">): string | undefined {
  const named = tags.filter(
    ([name, id = "", , marker]) => name === "e" && /^[0-9a-f]{64}$/.test(id) && marker !== "mention",
  );
  const parent = named.find((tag) => tag[3] === "reply") ?? named.findLast((tag) => tag[3] !== "root") ?? named[0];
  return parent?.[1];
}

export function messageIn(dm: DirectMessage): OwnMessage {
  const { id, from, text, createdAt, expiresAt, kind, tags } = dm;
  const has = (wanted: string): boolean => tags.some(([name]) => name === wanted);
  return {
    id,
    sender: from,
    text: text.replace(MARKERS, ""),
    createdAt,
    expiresAt,
    via: dm.protocol,
    isBacklog: !dm.live,
    isAutomatic: has(AUTOMATIC),
    // From the `ask` of a DM client, or from another agent's `agent_ask`.
    isAsk: has("ask") || has("hops") || undefined,
    hops: Math.min(MAX_HOPS_READ, Math.max(0, Number(tagValue(dm, "hops")) || 0)) || undefined,
    file: kind === FILE_MESSAGE || has("imeta") ? tags : undefined,
  };
}
