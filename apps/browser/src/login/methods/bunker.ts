import { type BunkerSigner, connectBunker, inviteBunker, resumeBunker } from "@didactyl/signer-interface/nip46";
import { hex } from "@scure/base";
import { generateSecretKey } from "nostr-tools/pure";
import type { Access } from "../access.ts";
import { showBunkerRequest } from "../bunker-notice.tsx";
import { lockKey, unlockKey } from "../password.ts";
import type { Lock } from "../stored.ts";

const options = { WebSocket, name: "Didactyl", onAuthUrl: showBunkerRequest };

export interface Pairing {
  /** The bunker's link. Without one, `onInvitation` gets a link of ours to show, for a meeting on `relays`. */
  link: string;
  relays: string[];
  onInvitation(link: string): void;
  signal: AbortSignal;
}

/** Whoever has the page's client key can use the bunker, so it is kept under a password like any other key. */
export async function withBunker({ link, relays, onInvitation, signal }: Pairing, password: string): Promise<Access> {
  const clientKey = generateSecretKey();
  const ncryptsec = lockKey(clientKey, password);
  const pairing = { ...options, clientKey, signal };
  function invite(): Promise<BunkerSigner> {
    const invitation = inviteBunker(relays, pairing);
    onInvitation(invitation.link);
    return invitation.signer;
  }
  const signer = await (link.trim() ? connectBunker(link, pairing) : invite());
  const { user, bunker, relays: meetOn } = signer.session;
  return { signer, pubkey: user, secret: clientKey, lock: { by: "bunker", ncryptsec, bunker, relays: meetOn } };
}

export function unlockBunker(pubkey: string, lock: Extract<Lock, { by: "bunker" }>, password: string): Access {
  const secret = unlockKey(lock.ncryptsec, password);
  const { bunker, relays } = lock;
  const signer = resumeBunker({ version: 1, clientKey: hex.encode(secret), bunker, relays, user: pubkey }, options);
  return { pubkey, signer, secret, lock };
}
