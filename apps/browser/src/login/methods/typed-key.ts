import { bareIdentifier, parseSecretKey } from "@didactyl/signer-interface";
import type { Access } from "../access.ts";
import { lockKey } from "../password.ts";
import { keyAccess, withPassword } from "./key.ts";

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
