import { DidactylError } from "@didactyl/core";
import {
  ARTICLE,
  COMMENT,
  DM_KINDS,
  FOLLOWS,
  NOTE,
  PROFILE,
  RECORD,
  RELAY_LIST,
  REPOST_KINDS,
  SKILL_KINDS,
  WALLET_KINDS,
} from "../shared/kinds.ts";

/** Kinds whose content is prose, with mentions and hashtags: also chat, threads, pictures and videos. */
export const PROSE_KINDS = [NOTE, COMMENT, ARTICLE, 9, 11, 20, 21, 22, 42];
/** With reactions, polls and highlights. */
const CONTENT_KINDS = [...PROSE_KINDS, ...REPOST_KINDS, 7, 1068, 9802];
/** NIP-51. */
const LIST_KINDS = [
  10000, 10001, 10003, 10004, 10005, 10006, 10007, 10009, 10012, 10015, 10020, 10030, 30000, 30001, 30002, 30003, 30004,
  30005, 30007, 30015, 30030, 39089,
];

const REFUSED: [kinds: number[], instead: string][] = [
  [DM_KINDS, "is a private message. Use nostr_dm_send_nip17."],
  [[5], "is a deletion. Use nostr_delete."],
  [[62], "asks relays to erase all that you ever wrote. To delete one event, use nostr_delete."],
  [[24242], "is a login token. The blossom tools sign their own."],
  [[22242, 27235, 24133], "is a login token or a signer request. No tool makes those."],
  [[PROFILE], "is your profile. Use nostr_profile."],
  [[FOLLOWS], "is your follow list. Use nostr_follow."],
  [[RELAY_LIST, 10050], "lists your relays. The admin changes them with /relays."],
  [[10063], "lists your Blossom servers, which the admin sets in the config."],
  [LIST_KINDS, "is a list, which this would overwrite. Use nostr_list_manage."],
  [[RECORD], "holds your memory and settings. Use memory_save, nostr_note_save or config_store."],
  [SKILL_KINDS, "holds your skills. Use skill_create, skill_edit or skill_adopt."],
  [[...WALLET_KINDS, 23194, 23195], "holds or moves money. Use the cashu_wallet tools."],
];

/** Throws for a kind that has a tool of its own, or that no model should sign. */
export function effectOfKind(kind: number): "send" | "control" {
  const instead = REFUSED.find(([kinds]) => kinds.includes(kind))?.[1];
  if (instead) throw new DidactylError("refused_kind", `Nothing was posted: kind ${kind} ${instead}`);
  return CONTENT_KINDS.includes(kind) ? "send" : "control";
}
