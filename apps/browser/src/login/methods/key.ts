import { keySigner } from "@didactyl/signer-interface/key";
import type { Access } from "../access.ts";
import { unlockKey } from "../password.ts";
import type { Lock } from "../stored.ts";

export async function keyAccess(secret: Uint8Array, lock: Lock): Promise<Access> {
  const signer = keySigner(secret);
  return { signer, secret, lock, pubkey: await signer.getPublicKey() };
}

export const withPassword = (ncryptsec: string, password: string): Promise<Access> =>
  keyAccess(unlockKey(ncryptsec, password), { by: "password", ncryptsec });
