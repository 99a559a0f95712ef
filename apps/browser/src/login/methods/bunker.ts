import {
  type BunkerSession,
  type BunkerSigner,
  bunkerSessionSchema,
  connectBunker,
  inviteBunker,
  resumeBunker,
} from "@didactyl/signer-interface/nip46";
import { parseJson } from "@didactyl/util";
import { hex } from "@scure/base";
import { generateSecretKey } from "nostr-tools/pure";
import type { Access } from "../access.ts";
import { showBunkerRequest } from "../bunker-notice.tsx";
import { lockKey, unlockKey } from "../password.ts";
import type { Lock } from "../stored.ts";

/** Where the bunker has moved to. It is kept apart from the login, since a change to that reloads every other tab. */
const MOVED = "didactyl/bunker-relays";

function onSession({ version, bunker, relays }: BunkerSession): void {
  localStorage.setItem(MOVED, JSON.stringify({ version, bunker, relays }));
}

function relaysOf(lock: BunkerLock): string[] {
  const schema = bunkerSessionSchema.pick({ version: true, bunker: true, relays: true });
  const moved = schema.safeParse(parseJson(localStorage.getItem(MOVED) ?? "")).data;
  return moved?.bunker === lock.bunker ? moved.relays : lock.relays;
}

const options = { WebSocket, name: "Didactyl", onAuthUrl: showBunkerRequest, onSession };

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
  localStorage.removeItem(MOVED);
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
  const session = { clientKey: hex.encode(secret), bunker: lock.bunker, relays: relaysOf(lock), user: pubkey };
  const signer = resumeBunker({ version: 1, ...session }, options);
  return accessBy(signer, secret, lock);
}
