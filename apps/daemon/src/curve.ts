import { randomBytes } from "node:crypto";
import type { Curve } from "@didactyl/signer-interface";
import { DidactylError } from "@didactyl/util";
import { pointMultiply, signSchnorr, verifySchnorr, xOnlyPointFromScalar } from "tiny-secp256k1";

/** libsecp256k1, compiled to WebAssembly. */
export const curve: Curve = {
  publicKey: xOnlyPointFromScalar,
  sign: (hash, secret) => signSchnorr(hash, secret, randomBytes(32)),
  verify: (signature, hash, publicKey) => verifySchnorr(hash, publicKey, signature),
  sharedX(secret, publicKey) {
    const point = pointMultiply(Uint8Array.of(2, ...publicKey), secret, true);
    if (!point) throw new DidactylError("bad_key", "These two keys have no shared secret.");
    return point.subarray(1);
  },
};
