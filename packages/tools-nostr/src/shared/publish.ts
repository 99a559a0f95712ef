import { type Host, tagValues } from "@didactyl/nostr";
import type { NostrEvent } from "@didactyl/signer-interface";
import { type Delivery, deliveryOf } from "./reports.ts";

export function mentionedIn(host: Host, event: NostrEvent): string[] {
  return tagValues(event, "p").filter((pubkey) => pubkey !== host.pubkey);
}

/** Sends a signed event to our relays, and to the read relays of the people that it names (NIP-65). */
export async function publish(
  host: Host,
  event: NostrEvent,
  signal: AbortSignal,
  mentions = mentionedIn(host, event),
): Promise<Delivery & { event_id: string }> {
  signal.throwIfAborted();
  const report = await host.send([{ events: [event], route: { to: "own", mentions } }]);
  return { event_id: event.id, ...deliveryOf(host, report) };
}
