import { type BunkerSigner, connectBunker, inviteBunker, resumeBunker } from "@didactyl/signer-interface/nip46";
import { hex } from "@scure/base";
import { generateSecretKey } from "nostr-tools/pure";
import type { Access } from "../access.ts";
import { showBunkerRequest } from "../bunker-notice.tsx";
import { lockKey, unlockKey } from "../password.ts";
import type { Lock } from "../stored.ts";

const options = { WebSocket, name: "Didactyl", onAuthUrl: showBunkerRequest };

type BunkerLock = Extract<Lock, { by: "bunker" }>;

export interface Pairing {
  /** The bunker:// link. If it is blank, `onInvitation` gets a nostrconnect:// link to show, which names `relays`. */
  link: string;
  relays: string[];
  onInvitation(link: string): void;
  signal: AbortSignal;
}

/** NIP-46 cannot list a bunker's methods, so they are tried. If both ciphers fail, so does signing in. */
async function hasOnlyNip04({ nip44, nip04, session }: BunkerSigner, signal: AbortSignal): Promise<boolean> {
  const sample = [session.user, "Didactyl is checking what the signer can do.", signal] as const;
  try {
    await nip44.encrypt(...sample);
    return false;
  } catch {
    await nip04.encrypt(...sample);
    return true;
  }
}

function accessBy(signer: BunkerSigner, secret: Uint8Array, lock: BunkerLock): Access {
  const usable = lock.lacksNip44 ? { ...signer, nip44: undefined } : signer;
  return { pubkey: signer.session.user, secret, lock, signer: usable };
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
  const { bunker, relays: meetOn } = signer.session;
  const lacksNip44 = await hasOnlyNip04(signer, signal).catch((error) => {
    signer.close();
    throw error;
  });
  return accessBy(signer, clientKey, { by: "bunker", ncryptsec, bunker, relays: meetOn, lacksNip44 });
}

export function unlockBunker(pubkey: string, lock: BunkerLock, password: string): Access {
  const secret = unlockKey(lock.ncryptsec, password);
  const { bunker, relays } = lock;
  const signer = resumeBunker({ version: 1, clientKey: hex.encode(secret), bunker, relays, user: pubkey }, options);
  return accessBy(signer, secret, lock);
}
