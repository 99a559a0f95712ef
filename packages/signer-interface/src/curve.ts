import { schnorr } from "@noble/curves/secp256k1.js";
import { sha256 } from "@noble/hashes/sha2.js";
import { concatBytes, hexToBytes, utf8ToBytes } from "@noble/hashes/utils.js";
import type { EventTemplate, NostrEvent } from "./signer.ts";

/** The secp256k1 operations that Nostr needs. Public keys are 32-byte x coordinates. Any of them may throw. */
export interface Curve {
  publicKey(secret: Uint8Array): Uint8Array;
  sign(hash: Uint8Array, secret: Uint8Array): Uint8Array;
  verify(signature: Uint8Array, hash: Uint8Array, publicKey: Uint8Array): boolean;
  /** The unhashed x coordinate of the ECDH point. */
  sharedX(secret: Uint8Array, publicKey: Uint8Array): Uint8Array;
}

/** Pure JavaScript: runs anywhere, at about a tenth of the speed of libsecp256k1. */
export const pureCurve: Curve = {
  publicKey: (secret) => schnorr.getPublicKey(secret),
  sign: (hash, secret) => schnorr.sign(hash, secret),
  verify: (signature, hash, publicKey) => schnorr.verify(signature, hash, publicKey),
  sharedX(secret, publicKey) {
    // The same calls as `secp256k1.getSharedSecret`, whose object would bring all of ECDSA into a bundle.
    const peer = schnorr.Point.fromBytes(concatBytes(Uint8Array.of(2), publicKey));
    return peer.multiply(schnorr.Point.Fn.fromBytes(secret)).toBytes().subarray(1, 33);
  },
};

/** The NIP-01 hash whose hex form is an event's id. */
export function eventHash(event: EventTemplate & { pubkey: string }): Uint8Array {
  return sha256(
    utf8ToBytes(JSON.stringify([0, event.pubkey, event.created_at, event.kind, event.tags, event.content])),
  );
}

/**
 * Whether `sig` signs `id`. It does not check that `id` is the hash of the event.
 *
 * @example
 * const isGenuine = getEventHash(event) === event.id && signsId(event);
 */
export function signsId({ id, pubkey, sig }: NostrEvent, curve: Curve = pureCurve): boolean {
  try {
    return curve.verify(hexToBytes(sig), hexToBytes(id), hexToBytes(pubkey));
  } catch {
    return false;
  }
}
