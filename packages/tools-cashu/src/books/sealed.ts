import { cipherOf, type Host, isSignerAway } from "@didactyl/nostr";
import type { NostrEvent } from "@didactyl/signer-interface";
import { parseJson, seconds } from "@didactyl/util";
import type * as z from "zod";

export function signNow(host: Host, kind: number, content: string, tags: string[][] = []): Promise<NostrEvent> {
  return host.signer.signEvent({ kind, content, tags, created_at: seconds(host.clock) }, host.stopping);
}

/** JSON, encrypted to ourselves. */
export function seal(host: Host, value: unknown): Promise<string> {
  return cipherOf(host.signer, "nip44").encrypt(host.pubkey, JSON.stringify(value), host.stopping);
}

/** Undefined if the content is unreadable. Rejects if the signer is away. */
export async function unseal<Value>(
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
