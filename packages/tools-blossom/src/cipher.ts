// Encrypted attachments (NIP-17, kind 15). The file is encrypted with AES-GCM under a new key, and the ciphertext is
// stored on Blossom servers. The DM's text is its URL. The DM's tags hold the key, the nonce, and the SHA-256 of the
// file after encryption (`x`) and before it (`ox`).

import { DidactylError } from "@didactyl/util";
import { base64, hex } from "@scure/base";
import type { Bytes } from "./content.ts";

/** The length of the authentication tag that AES-GCM appends to a file. */
export const TAG_BYTES = 16;

/** A file's key and nonce, as text for the tags of a kind 15 message. */
export interface Secret {
  key: string;
  nonce: string;
}

export function newSecret(): Secret {
  const random = (length: number): string => hex.encode(crypto.getRandomValues(new Uint8Array(length)));
  return { key: random(32), nonce: random(12) };
}

/** Reads hex or base64, since NIP-17 names no encoding. At these lengths one cannot be mistaken for the other. */
function decode(name: string, text: string, lengths: number[]): Bytes {
  const isHex = /^[\da-f]+$/i.test(text) && lengths.includes(text.length / 2);
  const isBase64 = /^([a-z\d+/]{4})*([a-z\d+/]{2}==|[a-z\d+/]{3}=)?$/i.test(text);
  const bytes = isHex ? hex.decode(text) : isBase64 ? base64.decode(text) : [];
  if (lengths.includes(bytes.length)) return Uint8Array.from(bytes);
  throw new DidactylError(
    "bad_secret",
    `Its decryption ${name} is not ${lengths.join(" or ")} bytes of hex or base64.`,
  );
}

export interface FileCipher {
  encrypt(plain: Bytes): Promise<Bytes>;
  decrypt(encrypted: Bytes): Promise<Bytes>;
}

export async function createFileCipher(secret: Secret): Promise<FileCipher> {
  const algorithm = { name: "AES-GCM", iv: decode("nonce", secret.nonce, [12, 16]) };
  const raw = decode("key", secret.key, [16, 32]);
  const key = await crypto.subtle.importKey("raw", raw, algorithm.name, false, ["encrypt", "decrypt"]);
  return {
    encrypt: async (plain) => new Uint8Array(await crypto.subtle.encrypt(algorithm, key, plain)),
    async decrypt(encrypted) {
      try {
        return new Uint8Array(await crypto.subtle.decrypt(algorithm, key, encrypted));
      } catch {
        throw new DidactylError("bad_secret", "The key in the message does not decrypt it.");
      }
    },
  };
}
