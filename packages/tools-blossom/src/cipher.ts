import { DidactylError } from "@didactyl/util";
import { base64, hex } from "@scure/base";
import type { Bytes } from "./content.ts";

/** What AES-GCM adds to a file. */
export const TAG_BYTES = 16;

/** As in the tags of a kind 15 message. */
export interface Secret {
  key: string;
  nonce: string;
}

export function newSecret(): Secret {
  const random = (length: number): string => hex.encode(crypto.getRandomValues(new Uint8Array(length)));
  return { key: random(32), nonce: random(12) };
}

/** NIP-17 names no encoding. At these lengths, hex and base64 cannot be taken for each other. */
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
  decrypt(sealed: Bytes): Promise<Bytes>;
}

export async function fileCipher(secret: Secret): Promise<FileCipher> {
  const algorithm = { name: "AES-GCM", iv: decode("nonce", secret.nonce, [12, 16]) };
  const raw = decode("key", secret.key, [16, 32]);
  const key = await crypto.subtle.importKey("raw", raw, algorithm.name, false, ["encrypt", "decrypt"]);
  return {
    encrypt: async (plain) => new Uint8Array(await crypto.subtle.encrypt(algorithm, key, plain)),
    async decrypt(sealed) {
      try {
        return new Uint8Array(await crypto.subtle.decrypt(algorithm, key, sealed));
      } catch {
        throw new DidactylError("bad_secret", "The key in the message does not decrypt it.");
      }
    },
  };
}
