// The people who are paid, and how they say that they can be.
import type { Host } from "@didactyl/nostr";
import { type Profile, payUrlOf } from "@didactyl/nostr/reading";
import { bareIdentifier, type NostrEvent, parsePublicKey } from "@didactyl/signer-interface";
import { DidactylError, union } from "@didactyl/util";
import { secp256k1 } from "@noble/curves/secp256k1.js";
import { hexToBytes } from "@noble/hashes/utils.js";
import { npubEncode } from "nostr-tools/nip19";

export const isOnCurve = (x: string): boolean => secp256k1.utils.isValidPublicKey(hexToBytes(`02${x}`));
export const shortKey = (pubkey: string): string => `${npubEncode(pubkey).slice(0, 25)}…`;

export function payeeOf(host: Host, text: string): { to: string; name: string } {
  const to = bareIdentifier(text) === "admin" ? host.admin() : parsePublicKey(text);
  if (!to) throw new DidactylError("no_admin", "No admin is set. Give an npub instead.");
  if (to === host.pubkey) throw new DidactylError("bad_payee", "That is my own key.");
  // Nothing can be encrypted to a key that is not on the curve. Without this check we would find that out only after
  // the mint had swapped the ecash.
  if (!isOnCurve(to)) throw new DidactylError("bad_payee", "Nobody can have that key. Copy it again.");
  return { to, name: `${shortKey(to)}${host.isAdmin(to) ? " (the admin)" : ""}` };
}

/** Someone's newest event of a kind, from their own relays too. It is never cached, as it says where money goes. */
export async function newestOf(
  host: Host,
  kind: number,
  key: string,
): Promise<{ event?: NostrEvent; isSure: boolean }> {
  const relays = union(host.directory.searched(), (await host.directory.listsOf(key)).write);
  const { events, failed } = await host.transport.query([{ kinds: [kind], authors: [key] }], { relays });
  return { event: events[0], isSure: failed.length === 0 };
}

export function addressOf({ lud16, lud06 }: Profile = {}): { url: string; shown: string } | undefined {
  const [byName, byCode] = [payUrlOf(lud16), payUrlOf(lud06)];
  const url = byName ?? byCode;
  return url && { url: url.href, shown: byName && lud16?.includes("@") ? lud16 : url.host };
}
