import { type Filter, newestFirst, tagValues } from "@didactyl/nostr";
import type { NostrEvent } from "@didactyl/signer-interface";
import { parseJson } from "@didactyl/util";
import * as z from "zod";

const [PROFILE, NOTE, FOLLOWS] = [0, 1, 3];
const profileSchema = z.object({ bot: z.boolean().catch(false) }).catch({ bot: false });

/** The events of a key that `personalKeyWarning` goes by. Skills prove nothing, since people publish them too. */
export const PERSONAL_SIGNS: Filter[] = [{ kinds: [PROFILE, FOLLOWS] }, { kinds: [NOTE], limit: 1 }];

/** Why a key that holds no agent may be a person's own, as a sentence. Undefined for a bot's key and an unused one. */
export function personalKeyWarning(events: NostrEvent[]): string | undefined {
  const newest = (wanted: number) => events.toSorted(newestFirst).find(({ kind }) => kind === wanted);
  const profile = newest(PROFILE);
  if (profileSchema.parse(parseJson(profile?.content ?? "")).bot) return undefined;
  const follows = tagValues(newest(FOLLOWS) ?? { tags: [] }, "p").length;
  const signs = [profile && "has a profile", follows && "follows people", newest(NOTE) && "has posted notes"];
  const found = signs.filter((sign) => typeof sign === "string");
  if (found.length === 0) return undefined;
  return `This key ${new Intl.ListFormat("en").format(found)}, and holds no agent's settings. It looks like a person's own.`;
}
