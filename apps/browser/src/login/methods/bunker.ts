import {
  type BunkerSession,
  type BunkerSigner,
  bunkerSessionSchema,
  connectBunker,
  inviteBunker,
  isRefusal,
  resumeBunker,
} from "@didactyl/signer-interface/nip46";
import { parseJson, systemClock, within } from "@didactyl/util";
import { hex } from "@scure/base";
import type { Access } from "../access.ts";
import { hideBunkerRequest, showBunkerRequest } from "../bunker-notice.tsx";
import { lockKey, unlockKey } from "../password.ts";
import { type Lock, readLogin, saveLogin } from "../stored.ts";

/** Where the bunker has moved to. It is kept apart from the login, since a change to that reloads every other tab. */
const MOVED = "didactyl/bunker-relays";
/** While pairing, a person may have to find their phone and unlock it. */
const FIRST_APPROVAL_MS = 2 * 60_000;
/** How long unlocking waits to hear whether a bunker has gained NIP-44. */
const RECHECK_MS = 3000;

function onSession({ version, bunker, relays }: BunkerSession): void {
  localStorage.setItem(MOVED, JSON.stringify({ version, bunker, relays }));
}

function relaysOf(lock: BunkerLock): string[] {
  const schema = bunkerSessionSchema.pick({ version: true, bunker: true, relays: true });
  const moved = schema.safeParse(parseJson(localStorage.getItem(MOVED) ?? "")).data;
  return moved?.bunker === lock.bunker ? moved.relays : lock.relays;
}

const options = { WebSocket, name: "Didactyl", onAuthUrl: showBunkerRequest, onAuthEnd: hideBunkerRequest, onSession };

type BunkerLock = Extract<Lock, { by: "bunker" }>;

export interface Pairing {
  /** The bunker:// link. If it is blank, `onInvitation` gets a nostrconnect:// link to show, which names `relays`. */
  link: string;
  relays: string[];
  clientKey: Uint8Array;
  onInvitation(link: string): void;
  signal: AbortSignal;
}

const probe = (signer: BunkerSigner, cipher: "nip44" | "nip04", signal?: AbortSignal): Promise<string> =>
  signer[cipher].encrypt(signer.session.user, "Didactyl is checking what the signer can do.", signal);

/**
 * NIP-46 cannot list a bunker's methods, so they are tried. Silence proves nothing, and fails the attempt. Nor does one
 * refusal, which may be from a bunker that was locked or tired of waiting for its owner.
 */
async function hasOnlyNip04(signer: BunkerSigner, signal: AbortSignal): Promise<boolean> {
  const refusesNip44 = (): Promise<boolean> =>
    probe(signer, "nip44", signal).then(
      () => false,
      (error) => isRefusal(error) || Promise.reject(error),
    );
  if (!(await refusesNip44())) return false;
  await probe(signer, "nip04", signal);
  return refusesNip44();
}

function accessBy(signer: BunkerSigner, secret: Uint8Array, lock: BunkerLock): Access {
  const usable = lock.lacksNip44 ? { ...signer, nip44: undefined } : signer;
  return { pubkey: signer.session.user, secret, lock, signer: usable, close: signer.close };
}

/** Whoever has the page's client key can use the bunker, so it is kept under a password like any other key. */
export async function withBunker(
  { link, relays, clientKey, onInvitation, signal }: Pairing,
  password: string,
): Promise<Access> {
  localStorage.removeItem(MOVED);
  const ncryptsec = lockKey(clientKey, password);
  const pairing = { ...options, clientKey, signal, timeoutMs: FIRST_APPROVAL_MS };
  function invite(): Promise<BunkerSigner> {
    const invitation = inviteBunker(relays, pairing);
    onInvitation(invitation.link);
    return invitation.signer;
  }
  const paired = await (link.trim() ? connectBunker(link, pairing) : invite());
  const lacksNip44 = await hasOnlyNip04(paired, signal).finally(paired.close);
  const { bunker, relays: meetOn } = paired.session;
  // A new connection, so that the agent's requests have the usual deadline.
  const signer = resumeBunker(paired.session, options);
  return accessBy(signer, clientKey, { by: "bunker", ncryptsec, bunker, relays: meetOn, lacksNip44 });
}

/** A bunker that had no NIP-44 is asked again. If it agrees too late for this visit, that counts from the next. */
export async function unlockBunker(pubkey: string, lock: BunkerLock, password: string): Promise<Access> {
  const secret = unlockKey(lock.ncryptsec, password);
  const session = { clientKey: hex.encode(secret), bunker: lock.bunker, relays: relaysOf(lock), user: pubkey };
  const signer = resumeBunker({ version: 1, ...session }, options);
  if (!lock.lacksNip44) return accessBy(signer, secret, lock);
  const asking = probe(signer, "nip44").then(
    () => {
      const mended = { ...lock, lacksNip44: false };
      const stored = readLogin();
      if (stored?.pubkey === pubkey) saveLogin({ ...stored, lock: mended });
      return mended;
    },
    () => lock,
  );
  return accessBy(signer, secret, (await within(systemClock, RECHECK_MS, asking)) ?? lock);
}
