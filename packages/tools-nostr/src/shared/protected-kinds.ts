import { RECORD } from "@didactyl/nostr";
import { FOLLOWS, PROFILE, RELAY_LIST, SKILL_KINDS, WALLET_KINDS } from "./kinds.ts";

const PROTECTED: [kinds: number[], instead: string][] = [
  [[PROFILE], "is your profile. Use nostr_profile."],
  [[FOLLOWS], "is your follow list. Use nostr_follow."],
  [[RELAY_LIST, 10050], "lists your relays. The admin changes them with /relays."],
  [[10063], "lists your Blossom servers, which the admin sets in the config."],
  [[RECORD], "holds your memory and settings. Use memory_save, memory_forget, nostr_note_save or config_store."],
  [SKILL_KINDS, "holds your skills. Use skill_create, skill_edit, skill_adopt or skill_remove."],
  [[...WALLET_KINDS, 23194, 23195], "holds or moves money. Use the cashu_wallet tools."],
];

/** The kinds that hold the agent's own state. General tools such as `nostr_post` and `nostr_delete` refuse them. */
export const PROTECTED_KINDS = PROTECTED.flatMap(([kinds]) => kinds);

/** For a protected kind, the rest of a sentence that begins "kind N": what it holds, and which tool to use instead. */
export function whyProtected(kind: number): string | undefined {
  return PROTECTED.find(([kinds]) => kinds.includes(kind))?.[1];
}
