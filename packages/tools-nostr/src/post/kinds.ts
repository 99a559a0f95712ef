import { DidactylError } from "@didactyl/util";
import { ARTICLE, COMMENT, DELETION, DM_KINDS, LIST_KINDS, NOTE, REACTION, REPOST_KINDS } from "../shared/kinds.ts";
import { whyProtected } from "../shared/protected-kinds.ts";

/** Kinds whose content is prose, with mentions and hashtags: also chat, threads, pictures and videos. */
export const PROSE_KINDS = [NOTE, COMMENT, ARTICLE, 9, 11, 20, 21, 22, 42];
/**
 * Ordinary content, which counts as `send`: prose, reposts, reactions, polls and highlights. Other kinds are `control`.
 */
const CONTENT_KINDS = [...PROSE_KINDS, ...REPOST_KINDS, REACTION, 1068, 9802];

const REFUSED: [kinds: number[], instead: string][] = [
  [DM_KINDS, "is a private message. Use nostr_dm_send_nip17."],
  [[DELETION], "is a deletion. Use nostr_delete."],
  [[62], "asks relays to erase all that you ever wrote. To delete one event, use nostr_delete."],
  [[24242], "is a login token. The blossom tools sign their own."],
  [[22242, 27235, 24133], "is a login token or a signer request. No tool makes those."],
  [LIST_KINDS, "is a list, which this would overwrite. Use nostr_list_manage."],
];

/** Throws for a kind that has a tool of its own, or that no model should sign. */
export function effectOfKind(kind: number): "send" | "control" {
  const instead = whyProtected(kind) ?? REFUSED.find(([kinds]) => kinds.includes(kind))?.[1];
  if (instead) throw new DidactylError("refused_kind", `Nothing was posted: kind ${kind} ${instead}`);
  return CONTENT_KINDS.includes(kind) ? "send" : "control";
}
