import { bareIdentifier, parseSecretKey } from "@didactyl/signer-interface";
import { DidactylError } from "@didactyl/util";
import type { Access } from "../access.ts";
import { lockKey } from "../password.ts";
import { keyAccess, withPassword } from "./key.ts";

/** Whether the text is a key in some form, and so no seed phrase. */
export const isKey = (text: string): boolean => /^(n(sec|pub|cryptsec)1|[0-9a-f]{64}$)/.test(bareIdentifier(text));

/** Takes an nsec, hex, a seed phrase, or an ncryptsec with its own password. */
export async function withKey(text: string, password: string): Promise<Access> {
  const bare = bareIdentifier(text);
  if (bare.startsWith("ncryptsec1")) return withPassword(bare, password);
  if (/^[a-z]{36,}$/i.test(text.trim()) && !isKey(text))
    throw new DidactylError("bad_seed", "The words run together. Put a space between them.");
  const secret =
    isKey(text) || !/[\s,]/.test(text.trim())
      ? parseSecretKey(text)
      : (await import("@didactyl/signer-interface/seed")).secretKeyFromSeed(text);
  return keyAccess(secret, { by: "password", ncryptsec: lockKey(secret, password) });
}
