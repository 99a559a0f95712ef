import { bareIdentifier, parseSecretKey } from "@didactyl/signer-interface";
import { secretKeyFromSeed } from "@didactyl/signer-interface/seed";

export interface TypedSecret {
  secret: Uint8Array;
  words?: string;
}

/** True for a mistyped key too. Taken for a seed phrase, it would be quoted in the error as an unknown word. */
export const looksLikeKey = (typed: string): boolean =>
  /[\p{L}\d]{30}/u.test(typed) || /^n(sec|pub|cryptsec)1/.test(bareIdentifier(typed));

/** A seed phrase, an nsec or a hex key. */
export function parseSecret(typed: string): TypedSecret {
  if (looksLikeKey(typed)) return { secret: parseSecretKey(typed) };
  const words = typed
    .normalize("NFKC")
    .toLowerCase()
    .match(/\p{L}+/gu)
    ?.join(" ");
  return { secret: secretKeyFromSeed(typed), words };
}
