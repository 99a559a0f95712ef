// Apart from event.ts, so that a page can check an event's shape without loading the curve.
import * as z from "zod";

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
