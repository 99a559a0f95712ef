import type { CallContext } from "@didactyl/core";
import type { Host } from "@didactyl/nostr";
import type { NostrEvent } from "@didactyl/signer-interface";
import { addressOf } from "../shared/references.ts";

const STORAGE_NAME = "foreign-posts";

/**
 * A post from a run that has read foreign text may repeat it, so reading it back must not count as clean.
 * Call it before publishing, with the event's id or, if it has versions, its address.
 */
export async function markPost(host: Host, call: CallContext, key: string): Promise<void> {
  if (call.labels.includes("foreign")) await host.storage(STORAGE_NAME).write({ [key]: "1" });
}

export async function holdsMarkedPost(host: Host, events: (NostrEvent | undefined)[]): Promise<boolean> {
  const keys = events.flatMap((event) => (event?.pubkey === host.pubkey ? (addressOf(event) ?? event.id) : []));
  return (await Promise.all(keys.map((key) => host.storage(STORAGE_NAME).get(key)))).some(Boolean);
}
