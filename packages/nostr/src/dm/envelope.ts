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
import { DAY, DidactylError, parseJson, seconds } from "@didactyl/util";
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

type Keys = Pick<Runtime, "signer" | "clock" | "curve" | "stopping">;

export function cipherOf(signer: Signer, name: "nip04" | "nip44"): Cipher {
  const cipher = signer[name];
  if (cipher) return cipher;
  throw new DidactylError(
    "no_cipher",
    `This needs ${name === "nip04" ? "NIP-04" : "NIP-44"} encryption, which the signer lacks.`,
  );
}

export function rumorOf(template: EventTemplate, pubkey: string): Rumor {
  return { ...template, pubkey, id: eventId({ ...template, pubkey }) };
}

/** Seals a rumor and wraps it for one reader (NIP-59). nostr-tools' helpers would need the raw key. */
export async function wrap(
  { signer, clock, curve, stopping }: Keys,
  rumor: Rumor,
  reader: string,
  wrappedAt?: number,
): Promise<NostrEvent> {
  // Short of the full two days, so that it stays inside the look-back of a reader whose clock is ahead.
  const backdated = (): number => seconds(clock) - Math.floor(Math.random() * MAX_BACKDATING * 0.9);
  const sealed = await cipherOf(signer, "nip44").encrypt(reader, JSON.stringify(rumor), stopping);
  const seal = await signer.signEvent({ kind: SEAL, created_at: backdated(), tags: [], content: sealed }, stopping);
  const once = keySigner(randomBytes(32), { curve });
  const content = await once.nip44.encrypt(reader, JSON.stringify(seal));
  return once.signEvent({ kind: GIFT_WRAP, created_at: wrappedAt ?? backdated(), tags: [["p", reader]], content });
}

/** The seal in a wrap, if it is one and is genuine. It names the sender, so a stranger's need not be opened. */
export async function unwrap({ signer, curve, stopping }: Keys, giftWrap: NostrEvent): Promise<NostrEvent | undefined> {
  const json = await cipherOf(signer, "nip44").decrypt(giftWrap.pubkey, giftWrap.content, stopping);
  const seal = eventSchema.safeParse(parseJson(json)).data;
  return seal?.kind === SEAL && isAuthentic(seal, curve) ? seal : undefined;
}

/** The rumor in a seal, unless it names another author. Its id is computed here, whatever it claims. */
export async function unseal({ signer, stopping }: Keys, seal: NostrEvent): Promise<Rumor | undefined> {
  const json = await cipherOf(signer, "nip44").decrypt(seal.pubkey, seal.content, stopping);
  const rumor = unsignedEventSchema.safeParse(parseJson(json)).data;
  return rumor?.pubkey === seal.pubkey ? rumorOf(rumor, seal.pubkey) : undefined;
}
