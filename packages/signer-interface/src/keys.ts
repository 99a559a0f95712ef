import { DidactylError } from "@didactyl/util";
import { type DecodedResult, decode } from "nostr-tools/nip19";

export const HEX_KEY = /^[0-9a-f]{64}$/;

/**
 * Drops what typing and pasting add to a key or an id: spaces, quotes, `@`, a `nostr:` prefix, capitals.
 *
 * @example
 * bareIdentifier(' "nostr:NPUB1ABC" '); // "npub1abc"
 */
export function bareIdentifier(text: string): string {
  return text
    .replace(/[\s\p{Cf}"'`“”‘’<>]/gu, "")
    .toLowerCase()
    .replace(/^@?((web\+)?nostr:(\/\/)?)?/, "");
}

/**
 * Decodes a NIP-19 string as people paste it, or gives undefined.
 *
 * @example
 * const decoded = decodeNip19("nostr:naddr1…");
 * if (decoded?.type === "naddr") console.log(decoded.data.identifier);
 */
export function decodeNip19(text: string): DecodedResult | undefined {
  try {
    return decode(bareIdentifier(text));
  } catch {
    return undefined;
  }
}

/**
 * Reads hex, npub or nprofile into hex. The error never repeats the input, which may be a secret.
 *
 * @example
 * const hex = parsePublicKey("npub1…");
 */
export function parsePublicKey(text: string): string {
  const bare = bareIdentifier(text);
  if (/^(nsec|ncryptsec)1/.test(bare)) {
    throw new DidactylError("bad_key", "That is a secret key. Keep it private, and give the public key (npub1…).");
  }
  const decoded = decodeNip19(bare);
  const hex = decoded?.type === "npub" ? decoded.data : decoded?.type === "nprofile" ? decoded.data.pubkey : bare;
  if (HEX_KEY.test(hex)) return hex;
  throw new DidactylError(
    "bad_key",
    /^n(pub|profile)1/.test(bare)
      ? "That npub has a typo or is cut short. Copy it again."
      : "That is not a public key. Give an npub1…, an nprofile1… or 64 hex digits.",
  );
}
