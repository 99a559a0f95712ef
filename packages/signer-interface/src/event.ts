import { bytesToHex } from "@noble/hashes/utils.js";
import { type Curve, eventHash, signsId } from "./curve.ts";
import type { EventTemplate, NostrEvent } from "./signer.ts";

/**
 * The NIP-01 id of an event, in hex.
 *
 * @example
 * const id = eventId({ pubkey, kind: 1, created_at: 1_700_000_000, tags: [], content: "Hello" });
 */
export function eventId(event: EventTemplate & { pubkey: string }): string {
  return bytesToHex(eventHash(event));
}

/**
 * Whether the id is the event's hash and the author signed it. Nothing is cached on the object.
 *
 * @example
 * const event = eventSchema.parse(JSON.parse(text));
 * if (!isAuthentic(event)) throw new Error("The event is forged.");
 */
export function isAuthentic(event: NostrEvent, curve?: Curve): boolean {
  return eventId(event) === event.id && signsId(event, curve);
}
