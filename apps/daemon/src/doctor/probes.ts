import { randomUUID } from "node:crypto";
import { keySigner } from "@didactyl/agent";
import { cipherOf } from "@didactyl/nostr";
import { type EventTemplate, eventId, isAuthentic, type NostrEvent, type Signer } from "@didactyl/signer-interface";
import { DAY, DidactylError, MINUTE, seconds, systemClock } from "@didactyl/util";
import { generateSecretKey } from "nostr-tools/pure";
import { curve } from "../curve.ts";

/** NIP-78's regular kind. Kind 30078 would be taken for state, and a running daemon would keep it for good. */
const APP_DATA = 78;
const LIFETIME = 10 * MINUTE;

/** What is tried on each relay. Every event expires (NIP-40), which saves the writes that would delete it. */
export interface Probes {
  /** The agent's signer, which also answers a relay's request to authenticate. */
  signer: Signer;
  note: NostrEvent;
  nip04: NostrEvent;
  nip17: NostrEvent;
}

/**
 * Makes the probes, and so proves that the signer signs, encrypts and decrypts. The DMs go from the agent to
 * itself: relays treat them as they do its real ones, and a running daemon ignores them.
 */
export async function makeProbes(signer: Signer, pubkey: string): Promise<Probes> {
  const now = seconds(systemClock);
  const text = `didactyl doctor ${randomUUID()}`;
  const toSelf = ["p", pubkey];
  const throwaway = keySigner(generateSecretKey(), { curve });
  const [nip04, nip44] = [cipherOf(signer, "nip04"), cipherOf(signer, "nip44")];
  const expiry = ["expiration", String(now + LIFETIME)];
  function expiring(kind: number, content: string, ...tags: string[][]): EventTemplate {
    return { kind, content, created_at: now, tags: [...tags, expiry] };
  }

  const note = await signer.signEvent(expiring(APP_DATA, text));
  const legacy = await signer.signEvent(expiring(4, await nip04.encrypt(pubkey, text), toSelf));
  const rumor = { ...expiring(14, text, toSelf), pubkey };
  const sealed = await nip44.encrypt(pubkey, JSON.stringify({ ...rumor, id: eventId(rumor) }));
  const seal = JSON.stringify(await signer.signEvent({ kind: 13, created_at: now, tags: [], content: sealed }));
  // Backdated as real wraps are, since some relays refuse those.
  const wrapped = expiring(1059, await throwaway.nip44.encrypt(pubkey, seal), toSelf);
  const wrap = await throwaway.signEvent({ ...wrapped, created_at: now - DAY });

  const isCorrect =
    note.pubkey === pubkey &&
    isAuthentic(note, curve) &&
    (await nip04.decrypt(pubkey, legacy.content)) === text &&
    (await nip44.decrypt(wrap.pubkey, wrap.content)) === seal &&
    (await nip44.decrypt(pubkey, sealed)).includes(text);
  if (!isCorrect) throw new DidactylError("bad_signer", "The signer gave a wrong signature or decryption.");
  return { signer, note, nip04: legacy, nip17: wrap };
}
