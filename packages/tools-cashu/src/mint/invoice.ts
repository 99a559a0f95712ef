import { DidactylError } from "@didactyl/util";
import { secp256k1 } from "@noble/curves/secp256k1.js";
import { bytesToHex, concatBytes, utf8ToBytes } from "@noble/hashes/utils.js";
import { bech32, utils } from "@scure/base";
import { decode } from "light-bolt11-decoder";

const SIGNATURE_WORDS = 104;
const DEFAULT_EXPIRY = 3600;

/** A BOLT 11 invoice. Its description is left out, because that is text by the payee. */
export interface Invoice {
  text: string;
  /** Rounded up. */
  sats: number;
  millisats: number;
  hash: string;
  /** The key of the node that signed it. */
  payee: string;
  expires: number;
}

/** Recovers the payee's node key from the invoice's signature. */
function payeeOf(text: string): string {
  const { prefix, words } = bech32.decode(text as `${string}1${string}`, false);
  const signature = bech32.fromWords(words.slice(-SIGNATURE_WORDS));
  const data = Uint8Array.from(utils.convertRadix2(words.slice(0, -SIGNATURE_WORDS), 5, 8, true));
  // BOLT 11 puts the recovery id last, and the library wants it first.
  const recoverable = concatBytes(signature.subarray(64), signature.subarray(0, 64));
  return bytesToHex(secp256k1.recoverPublicKey(recoverable, concatBytes(utf8ToBytes(prefix), data)));
}

function read(text: string): Invoice {
  const fields = new Map(decode(text).sections.map((each) => [each.name as string, "value" in each && each.value]));
  const millisats = Number(fields.get("amount") ?? 0);
  return {
    text,
    millisats,
    sats: Math.ceil(millisats / 1000),
    hash: String(fields.get("payment_hash")),
    payee: payeeOf(text),
    expires: Number(fields.get("timestamp")) + Number(fields.get("expiry") ?? DEFAULT_EXPIRY),
  };
}

export function parseInvoice(typed: string): Invoice {
  try {
    const text = typed
      .replace(/\s/g, "")
      .replace(/^\W+|\W{1,9}$/g, "")
      .toLowerCase();
    return read(text.replace(/^lightning:(\/\/)?/, ""));
  } catch {
    throw new DidactylError("bad_invoice", "That is not a whole Lightning invoice (lnbc…). Copy it again.");
  }
}
