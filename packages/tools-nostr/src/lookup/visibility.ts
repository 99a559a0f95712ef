import { type Host, MAX_CLOCK_SKEW, RECORD, tagValue } from "@didactyl/nostr";
import type { NostrEvent } from "@didactyl/signer-interface";
import { seconds } from "@didactyl/util";
import { DM_KINDS, SKILL_KINDS, WALLET_KINDS } from "../shared/kinds.ts";

/** Hidden whoever wrote them. */
export const PRIVATE_KINDS = [...DM_KINDS, ...WALLET_KINDS];
/** Hidden when they are the agent's. */
export const STATE_KINDS = [RECORD, ...SKILL_KINDS];

/** NIP-29's lists of a group's admins and members. */
const GROUP_LISTS = [39001, 39002];

/** The agent is signed in to the relays of its groups, so they answer its queries as a member's. */
function isOfOurGroup(host: Host, event: NostrEvent): boolean {
  const id = tagValue(event, GROUP_LISTS.includes(event.kind) ? "d" : "h");
  return id !== undefined && host.isInGroup?.(id) === true;
}

/** Whether a tool may show or cite this event. Contacts can call the tools that read, so nothing private passes. */
export function isVisible(host: Host, event: NostrEvent): boolean {
  const { kind, pubkey, created_at } = event;
  if (PRIVATE_KINDS.includes(kind) || (pubkey === host.pubkey && STATE_KINDS.includes(kind))) return false;
  if (isOfOurGroup(host, event)) return false;
  const now = seconds(host.clock);
  const expired = Number(tagValue(event, "expiration") || Number.NaN) <= now;
  // An event dated in the future would head every feed until then.
  return !expired && created_at <= now + MAX_CLOCK_SKEW;
}

export function isOurs(host: Host, pubkey: string): boolean {
  return pubkey === host.pubkey || host.isAdmin(pubkey);
}
