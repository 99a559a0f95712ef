// Gift wraps (NIP-59), which carry NIP-17 messages. A message has three layers:
//
// 1. The rumor (kind 14, or 15 for a file) is the message. It is unsigned, so a leaked one proves nothing.
// 2. The seal (kind 13) holds the rumor, encrypted to the reader with NIP-44, and is signed by the sender.
// 3. The wrap (kind 1059) holds the seal, encrypted again, and is signed by a key that is used only once.
//
// Seals and wraps get random dates in the past. A relay therefore sees the reader, but neither the sender nor the true
// time. The older NIP-04 DM (kind 4) has one layer, and hides only the text.

import {
  type Cipher,
  type EventTemplate,
  eventId,
  eventSchema,
  isAuthentic,
  type NostrEvent,
  type Signer,
  unsignedEventSchema,
} from "@didactyl/signer-interface";
import { keySigner } from "@didactyl/signer-interface/key";
import { type Clock, DAY, DidactylError, parseJson, seconds } from "@didactyl/util";
import { randomBytes } from "@noble/hashes/utils.js";
import type { Runtime } from "../runtime.ts";

export const LEGACY_DM = 4;
const SEAL = 13;
export const CHAT_MESSAGE = 14;
export const FILE_MESSAGE = 15;
export const GIFT_WRAP = 1059;
/** NIP-59 dates a wrap up to this far in the past. */
export const MAX_BACKDATING = 2 * DAY;

export type Protocol = "nip04" | "nip17";

/** An event with an id and no signature. */
export type Rumor = Omit<NostrEvent, "sig">;

type Signing = Pick<Runtime, "signer" | "clock" | "curve" | "stopping">;

/**
 * The signer's cipher of this name. Throws `no_cipher` if it has none.
 *
 * @example
 * const ciphertext = await cipherOf(signer, "nip44").encrypt(pubkey, "Hello");
 */
export function cipherOf(signer: Signer, name: "nip04" | "nip44"): Cipher {
  const cipher = signer[name];
  if (cipher) return cipher;
  const nip = name === "nip04" ? "NIP-04" : "NIP-44";
  throw new DidactylError("no_cipher", `This needs ${nip} encryption, which the signer lacks.`);
}

export function rumorOf(template: EventTemplate, pubkey: string): Rumor {
  return { ...template, pubkey, id: eventId({ ...template, pubkey }) };
}

/** Less than the full two days, so that a reader whose clock is ahead still searches far enough back to find it. */
const backdated = (clock: Clock): number => seconds(clock) - Math.floor(Math.random() * MAX_BACKDATING * 0.9);

/** `tags` are for a seal's one exception to having none: its `expiration`. */
export async function sealFor(
  { signer, clock, stopping }: Signing,
  rumor: Rumor,
  reader: string,
  tags: string[][] = [],
): Promise<NostrEvent> {
  const content = await cipherOf(signer, "nip44").encrypt(reader, JSON.stringify(rumor), stopping);
  return signer.signEvent({ kind: SEAL, created_at: backdated(clock), tags, content }, stopping);
}

/** Needs no signer, so a seal can be wrapped again at any time. The wrap expires when the seal does. */
export async function wrapSeal(
  { clock, curve }: Pick<Signing, "clock" | "curve">,
  seal: NostrEvent,
  reader: string,
  created_at = backdated(clock),
): Promise<NostrEvent> {
  const throwaway = keySigner(randomBytes(32), { curve });
  const content = await throwaway.nip44.encrypt(reader, JSON.stringify(seal));
  return throwaway.signEvent({ kind: GIFT_WRAP, created_at, tags: [["p", reader], ...seal.tags], content });
}

/** Seals a rumor and wraps it for one reader (NIP-59). nostr-tools' helpers would need the raw key. */
export async function wrap(signing: Signing, rumor: Rumor, reader: string, wrappedAt?: number): Promise<NostrEvent> {
  return wrapSeal(signing, await sealFor(signing, rumor, reader), reader, wrappedAt);
}

/** The seal inside a wrap, if its signature is valid. Its `pubkey` is the sender, who can be judged before `unseal`. */
export async function unwrap(
  { signer, curve, stopping }: Signing,
  giftWrap: NostrEvent,
): Promise<NostrEvent | undefined> {
  const json = await cipherOf(signer, "nip44").decrypt(giftWrap.pubkey, giftWrap.content, stopping);
  const seal = eventSchema.safeParse(parseJson(json)).data;
  return seal?.kind === SEAL && isAuthentic(seal, curve) ? seal : undefined;
}

/** The rumor in a seal, unless it names another author. Its id is computed here, whatever it claims. */
export async function unseal({ signer, stopping }: Signing, seal: NostrEvent): Promise<Rumor | undefined> {
  const json = await cipherOf(signer, "nip44").decrypt(seal.pubkey, seal.content, stopping);
  const rumor = unsignedEventSchema.safeParse(parseJson(json)).data;
  return rumor?.pubkey === seal.pubkey ? rumorOf(rumor, seal.pubkey) : undefined;
}
