import type { NostrEvent } from "@didactyl/signer-interface";
import { parseJson } from "@didactyl/util";
import * as z from "zod";
import { looseText } from "../shared/text.ts";

/** The fields of NIP-01, NIP-05, NIP-24 and NIP-57. One of the wrong type is left out. */
const profileSchema = z.object({
  name: looseText(60),
  display_name: looseText(60),
  about: looseText(2000),
  picture: looseText(300),
  banner: looseText(300),
  website: looseText(300),
  nip05: looseText(200),
  lud16: looseText(200),
  bot: z.boolean().optional().catch(undefined),
});

export type Profile = z.output<typeof profileSchema>;

export function profileIn({ content }: NostrEvent): Profile | undefined {
  return profileSchema.safeParse(parseJson(content)).data;
}
