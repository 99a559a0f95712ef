import { bytesToHex } from "@noble/hashes/utils.js";
import * as z from "zod";
import { type Curve, eventHash, signsId } from "./curve.ts";
import type { EventTemplate, NostrEvent } from "./signer.ts";

const hex32 = z.string().regex(/^[0-9a-f]{64}$/);

/**
 * Stops at the first bad tag, whereas z.array lists every one: for a frame full of
 * them that takes half a second and then overflows the stack.
 */
const tagsSchema = z.custom<string[][]>(
  (tags) =>
    Array.isArray(tags) && tags.every((tag) => Array.isArray(tag) && tag.every((value) => typeof value === "string")),
);

/** An event without id and signature. Unknown fields are dropped. */
export const unsignedEventSchema = z.object({
  pubkey: hex32,
  created_at: z.int().nonnegative(),
  kind: z.int().min(0).max(65_535),
  tags: tagsSchema,
  content: z.string(),
});

/** The shape of a signed event. Passing it says nothing about the signature: see `isAuthentic`. */
export const eventSchema = unsignedEventSchema.extend({ id: hex32, sig: z.string().regex(/^[0-9a-f]{128}$/) });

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
