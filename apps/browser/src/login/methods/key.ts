import { bareIdentifier, parseSecretKey } from "@didactyl/signer-interface";
import { keySigner } from "@didactyl/signer-interface/key";
import type { Access } from "../access.ts";
import { lockKey, unlockKey } from "../password.ts";
import type { Lock } from "../stored.ts";

export async function keyAccess(secret: Uint8Array, lock: Lock): Promise<Access> {
  const signer = keySigner(secret);
  return { signer, secret, lock, pubkey: await signer.getPublicKey() };
}

export const withPassword = (ncryptsec: string, password: string): Promise<Access> =>
  keyAccess(unlockKey(ncryptsec, password), { by: "password", ncryptsec });

/** Takes an nsec, hex, a seed phrase, or an ncryptsec with its own password. */
export async function withKey(text: string, password: string): Promise<Access> {
  const bare = bareIdentifier(text);
  if (bare.startsWith("ncryptsec1")) return withPassword(bare, password);
  const isKey = /^(n(sec|pub)1|[0-9a-f]{64}$)/.test(bare) || !/[\s,]/.test(text.trim());
  const secret = isKey
    ? parseSecretKey(text)
    : (await import("@didactyl/signer-interface/seed")).secretKeyFromSeed(text);
  return keyAccess(secret, { by: "password", ncryptsec: lockKey(secret, password) });
}
