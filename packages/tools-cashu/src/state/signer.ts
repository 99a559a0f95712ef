import { cipherOf, type Host, isSignerAway } from "@didactyl/nostr";
import type { NostrEvent } from "@didactyl/signer-interface";
import { parseJson, seconds } from "@didactyl/util";
import type * as z from "zod";

export function signNow(host: Host, kind: number, content: string, tags: string[][] = []): Promise<NostrEvent> {
  return host.signer.signEvent({ kind, content, tags, created_at: seconds(host.clock) }, host.stopping);
}

/** A value as JSON, encrypted to ourselves (NIP-44). */
export function encryptJson(host: Host, value: unknown): Promise<string> {
  return cipherOf(host.signer, "nip44").encrypt(host.pubkey, JSON.stringify(value), host.stopping);
}

/** Reads what `encryptJson` wrote. Undefined if the content is unreadable; rejects if the signer cannot be reached. */
export async function decryptJson<Value>(
  host: Host,
  event: NostrEvent,
  schema: z.ZodType<Value>,
): Promise<Value | undefined> {
  const cipher = cipherOf(host.signer, "nip44");
  try {
    return schema.safeParse(parseJson(await cipher.decrypt(host.pubkey, event.content, host.stopping))).data;
  } catch (error) {
    if (isSignerAway(error)) throw error;
    return undefined;
  }
}
