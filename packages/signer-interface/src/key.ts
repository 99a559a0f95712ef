import { extract } from "@noble/hashes/hkdf.js";
import { sha256 } from "@noble/hashes/sha2.js";
import { bytesToHex, hexToBytes, randomBytes, utf8ToBytes } from "@noble/hashes/utils.js";
import { base64 } from "@scure/base";
import * as nip44 from "nostr-tools/nip44";
import QuickLRU from "quick-lru";
import * as aes from "./aes-cbc.ts";
import { type Curve, eventHash, pureCurve } from "./curve.ts";
import { parseSecretKey } from "./secret-key.ts";
import type { Signer } from "./signer.ts";

export interface KeySignerOptions {
  /** Faster curve maths than the pure JavaScript default. */
  curve?: Curve;
}

/**
 * A signer for a secret key held in this process: an nsec, hex or 32 bytes.
 *
 * @example
 * const signer = keySigner("nsec1…");
 * const note = await signer.signEvent({ kind: 1, created_at: 1_700_000_000, tags: [], content: "Hello" });
 */
export function keySigner(
  secretKey: string | Uint8Array,
  { curve = pureCurve }: KeySignerOptions = {},
): Required<Signer> {
  const secret = parseSecretKey(secretKey);
  const pubkey = bytesToHex(curve.publicKey(secret));
  const sharedSecrets = new QuickLRU<string, Uint8Array>({ maxSize: 128 });

  // ECDH is most of the cost of a message, and nostr-tools' helpers repeat it on every call.
  function sharedWith(peer: string): Uint8Array {
    const shared = sharedSecrets.get(peer) ?? curve.sharedX(secret, hexToBytes(peer));
    sharedSecrets.set(peer, shared);
    return shared;
  }
  const conversationKey = (peer: string): Uint8Array => extract(sha256, sharedWith(peer), utf8ToBytes("nip44-v2"));

  return {
    local: true,
    getPublicKey: async () => pubkey,
    async signEvent({ kind, created_at, tags, content }) {
      const unsigned = { pubkey, created_at, kind, tags, content };
      const hash = eventHash(unsigned);
      return { id: bytesToHex(hash), ...unsigned, sig: bytesToHex(curve.sign(hash, secret)) };
    },
    nip04: {
      async encrypt(peer, plaintext) {
        const iv = randomBytes(16);
        return `${base64.encode(await aes.encrypt(sharedWith(peer), iv, utf8ToBytes(plaintext)))}?iv=${base64.encode(iv)}`;
      },
      async decrypt(peer, ciphertext) {
        const [body = "", iv = ""] = ciphertext.trim().split("?iv=");
        return new TextDecoder().decode(await aes.decrypt(sharedWith(peer), base64.decode(iv), base64.decode(body)));
      },
    },
    nip44: {
      encrypt: async (peer, plaintext) => nip44.encrypt(plaintext, conversationKey(peer)),
      decrypt: async (peer, ciphertext) => nip44.decrypt(ciphertext, conversationKey(peer)),
    },
  };
}
