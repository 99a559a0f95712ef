// Apart from keys.ts, so that a bundle which only reads public keys does without the curve.
import { DidactylError } from "@didactyl/util";
import { schnorr } from "@noble/curves/secp256k1.js";
import { hexToBytes } from "@noble/hashes/utils.js";
import { bareIdentifier, decodeNip19, HEX_KEY } from "./keys.ts";

/**
 * Reads an nsec, hex or raw bytes. The error never repeats the input.
 *
 * @example
 * const bytes = parseSecretKey("nsec1…");
 */
export function parseSecretKey(secret: string | Uint8Array): Uint8Array {
  const bytes = typeof secret === "string" ? secretFromText(bareIdentifier(secret)) : secret;
  if (bytes && isScalar(bytes)) return bytes;
  throw new DidactylError("bad_key", "That is not a secret key. Give an nsec1… or 64 hex digits, with no typo.");
}

/** `secp256k1.utils` has this check too, but would bring all of ECDSA into a bundle. */
function isScalar(bytes: Uint8Array): boolean {
  const { Fn } = schnorr.Point;
  try {
    return Fn.isValidNot0(Fn.fromBytes(bytes));
  } catch {
    return false;
  }
}

function secretFromText(bare: string): Uint8Array | undefined {
  if (HEX_KEY.test(bare)) return hexToBytes(bare);
  if (bare.startsWith("npub1"))
    throw new DidactylError("bad_key", "That is a public key. Give the secret key (nsec1…).");
  const decoded = decodeNip19(bare);
  return decoded?.type === "nsec" ? decoded.data : undefined;
}
