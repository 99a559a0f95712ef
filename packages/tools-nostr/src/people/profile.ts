import { parseJson } from "@didactyl/nostr";
import type { NostrEvent } from "@didactyl/signer-interface";
import * as z from "zod";
import { shorten } from "../shared/text.ts";

const text = (length: number) =>
  z
    .string()
    .transform((value) => shorten(value.trim(), length) || undefined)
    .optional()
    .catch(undefined);

/** The fields of NIP-01, NIP-05, NIP-24 and NIP-57. One of the wrong type is left out. */
const profileSchema = z.object({
  name: text(60),
  display_name: text(60),
  about: text(2000),
  picture: text(300),
  banner: text(300),
  website: text(300),
  nip05: text(200),
  lud16: text(200),
  bot: z.boolean().optional().catch(undefined),
});

export type Profile = z.output<typeof profileSchema>;

export function profileIn({ content }: NostrEvent): Profile | undefined {
  return profileSchema.safeParse(parseJson(content)).data;
}
