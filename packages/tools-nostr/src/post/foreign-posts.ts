import type { CallContext } from "@didactyl/core";
import type { Host } from "@didactyl/nostr";
import type { NostrEvent } from "@didactyl/signer-interface";
import { addressOf } from "../shared/references.ts";

const STORAGE_NAME = "foreign-posts";

/**
 * Remembers that a post came from a run that had read foreign text. The post may repeat that text, so reading it back
 * must count as foreign too. Call it before publishing, with the event's id or, if it is replaceable, its address.
 */
export async function markPost(host: Host, call: CallContext, key: string): Promise<void> {
  if (call.labels.includes("foreign")) await host.storage(STORAGE_NAME).write({ [key]: "1" });
}

/** Whether any of these events is one of ours that `markPost` marked. */
export async function holdsMarkedPost(host: Host, events: (NostrEvent | undefined)[]): Promise<boolean> {
  const keys = events.flatMap((event) => (event?.pubkey === host.pubkey ? (addressOf(event) ?? event.id) : []));
  return (await Promise.all(keys.map((key) => host.storage(STORAGE_NAME).get(key)))).some(Boolean);
}
