import type { EventFilter } from "@didactyl/storage/sqlite";
import { parseJson } from "@didactyl/util";
import * as z from "zod";

/** The relay's limits, named as in the `limitation` field of NIP-11. */
export const LIMITS = {
  max_message_length: 512 * 1024,
  max_subscriptions: 256,
  max_filters: 20,
  max_limit: 500,
  default_limit: 500,
  max_subid_length: 64,
  created_at_upper_limit: 15 * 60,
} as const;

const MAX_TAG_CONDITIONS = 8;
const hexList = z.array(z.string().regex(/^[0-9a-f]{64}$/, "expected 64 lowercase hex characters")).optional();
const count = z.int().nonnegative().optional();
const fields = {
  ids: hexList,
  authors: hexList,
  kinds: z.array(z.int()).optional(),
  since: count,
  until: count,
  limit: count,
};

const filterSchema = z
  .looseObject(fields)
  .superRefine((filter, context) => {
    const tags = Object.keys(filter).filter((key) => !Object.hasOwn(fields, key));
    if (tags.length > MAX_TAG_CONDITIONS) return context.addIssue(`at most ${MAX_TAG_CONDITIONS} tag conditions`);
    for (const key of tags) {
      if (!/^#[a-zA-Z]$/.test(key)) context.addIssue(`unknown filter field ${key.slice(0, 32)}`);
      else if (!z.array(z.string()).safeParse(filter[key]).success) context.addIssue(`${key} takes a list of strings`);
    }
  })
  .transform((filter) => filter as EventFilter);

export const filtersSchema = z.array(z.unknown()).min(1).max(LIMITS.max_filters).pipe(z.array(filterSchema));

const subscriptionId = z.string().min(1).max(LIMITS.max_subid_length);
const frameSchema = z.union([
  z.tuple([z.literal("EVENT"), z.looseObject({ id: z.string().max(64) })]),
  z.tuple([z.literal("REQ"), subscriptionId], z.unknown()),
  z.tuple([z.literal("CLOSE"), subscriptionId]),
]);

/** Reads just enough of a client's frame to address an answer to it. */
export function parseFrame(text: string): z.infer<typeof frameSchema> | undefined {
  return frameSchema.safeParse(parseJson(text)).data;
}

/** The first fault, as the message of an OK or a CLOSED. */
export function invalid({ issues: [issue] }: z.ZodError): string {
  return ["invalid", issue?.path.join("."), issue?.message].filter(Boolean).join(": ");
}
