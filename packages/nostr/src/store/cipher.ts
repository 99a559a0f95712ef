import { byteLength, DidactylError } from "@didactyl/util";
import QuickLRU from "quick-lru";
import { cipherOf } from "../dm/envelope.ts";
import type { Runtime } from "../runtime.ts";

/** NIP-44 pads the next size up to an event of over 64 KiB, which many relays refuse. */
export const MAX_RECORD_BYTES = 40_000;

/** Encrypts to ourselves with NIP-44, and reads NIP-04 too. */
export interface SelfCipher {
  seal(text: string): Promise<string>;
  open(content: string): Promise<string>;
}

/** For each runtime, by ciphertext, so that what we just wrote or read costs a remote signer no call. */
const caches = new WeakMap<Runtime, QuickLRU<string, string>>();

export function selfCipher(runtime: Runtime): SelfCipher {
  const { pubkey, signer, stopping } = runtime;
  const plaintexts = caches.get(runtime) ?? new QuickLRU<string, string>({ maxSize: 16 });
  caches.set(runtime, plaintexts);
  return {
    async seal(text) {
      if (byteLength(text) > MAX_RECORD_BYTES) {
        throw new DidactylError(
          "too_long",
          `That makes ${byteLength(text)} bytes, and one record holds ${MAX_RECORD_BYTES}. Nothing was changed.`,
        );
      }
      const content = await cipherOf(signer, "nip44").encrypt(pubkey, text, stopping);
      plaintexts.set(content, text);
      return content;
    },
    async open(content) {
      if (!content) return "";
      const cipher = cipherOf(signer, content.includes("?iv=") ? "nip04" : "nip44");
      const text = plaintexts.get(content) ?? (await cipher.decrypt(pubkey, content, stopping));
      plaintexts.set(content, text);
      return text;
    },
  };
}
