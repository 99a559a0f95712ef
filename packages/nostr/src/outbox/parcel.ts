import { eventSchema } from "@didactyl/signer-interface";
import * as z from "zod";
import { routeSchema } from "../routes.ts";

export const parcelSchema = z.object({
  /** Published to each relay in this order. */
  events: z.array(eventSchema).min(1),
  /** For gift wraps: the seal in each, so that a relay which refuses a wrap's date can be given a new one. */
  seals: z.array(eventSchema).optional(),
  route: routeSchema,
  /** A later parcel with the same key takes this one's place. The first event's id unless set. */
  key: z.string().optional(),
  /** Its place in each relay's queue. `normal` unless set. */
  priority: z.enum(["urgent", "answer", "normal", "background"]).optional(),
  /**
   * What the outbox's screen is asked about before any of it leaves. Parcels that are added together under one subject
   * are one message: they are sent together, or not at all.
   */
  subject: z.string().optional(),
  /** It goes to a relay only when the outbox's guard allows that. */
  guarded: z.boolean().optional(),
  /** Kept even if every relay refuses it for good. */
  insist: z.boolean().optional(),
  /** Our own copy of a DM. It is given up after a day of trying, however the date moves meanwhile. */
  isCopy: z.boolean().optional(),
  /** Given up at this time, in seconds. */
  expires: z.number().optional(),
  /** Held back until this time, in seconds, or until the outbox is flushed. */
  notBefore: z.number().optional(),
});

/** Signed events to publish in order, with where to send them and how long to keep trying. */
export type Parcel = z.output<typeof parcelSchema>;

export const rowSchema = parcelSchema.extend({
  /** When it was added, in milliseconds. No two parcels have the same, so it is also their order. */
  at: z.number(),
  /** With a subject: the key of the message's first parcel, and the first event of each of its parcels. */
  message: z.object({ first: z.string(), ids: z.array(z.string()) }).optional(),
});

/** A parcel as it is stored. */
export type Row = z.output<typeof rowSchema>;

export const keyOf = (parcel: Parcel): string => parcel.key ?? parcel.events[0]?.id ?? "";

/** The row of one of the parcels that are `added` together. */
export function rowOf(parcel: Parcel, added: Parcel[], at: number): Row {
  const parts = added.filter(({ subject }) => subject && subject === parcel.subject);
  const [first] = parts;
  if (!first) return { ...parcel, at };
  const message = { first: keyOf(first), ids: parts.flatMap(({ events }) => events[0]?.id ?? []) };
  return { ...parcel, at, message, priority: first.priority };
}
