import { createHash, randomBytes } from "node:crypto";
import { bech32, utils } from "@scure/base";
import { pointFromScalar, signRecoverable } from "tiny-secp256k1";

const NODE_SECRET = randomBytes(32);
export const NODE = Buffer.from(pointFromScalar(NODE_SECRET, true)).toString("hex");

const digits = (value, length) => [...value.toString(32).padStart(length, "0")].map((each) => parseInt(each, 32));
const field = (type, words) => [type, ...digits(words.length, 2), ...words];

/** A signed BOLT 11 invoice that is good for an hour from `now`, in seconds. */
export function invoiceFor(sats, now, description = "Tea") {
  const prefix = sats ? `lnbc${sats * 10}n` : "lnbc";
  const words = [
    ...digits(now, 7),
    ...field(1, bech32.toWords(randomBytes(32))),
    ...field(16, bech32.toWords(randomBytes(32))),
    ...field(13, bech32.toWords(Buffer.from(description))),
  ];
  const data = Uint8Array.from(utils.convertRadix2(words, 5, 8, true));
  const { signature, recoveryId } = signRecoverable(
    createHash("sha256").update(prefix).update(data).digest(),
    NODE_SECRET,
  );
  return bech32.encode(prefix, [...words, ...bech32.toWords(Uint8Array.of(...signature, recoveryId))], false);
}

export const satsIn = (invoice) => Number(/^lnbc(\d+)n1/.exec(invoice)[1]) / 10;
