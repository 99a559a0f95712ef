import { describeFailures, newestFirst, RECORD, relayPool, tagValues } from "@didactyl/nostr";
import { parseJson } from "@didactyl/util";
import * as z from "zod";
import type { Access } from "./access.ts";

const [PROFILE, NOTE, FOLLOWS] = [0, 1, 3];
const profileSchema = z.object({ bot: z.boolean().catch(false) }).catch({ bot: false });

/** Why this key may be a person's own, as a sentence. Undefined for an agent's key and for an unused one. */
export async function doubtAbout({ pubkey, signer }: Access, relays: string[]): Promise<string | undefined> {
  const pool = relayPool(relays, { WebSocket });
  pool.open({ signer });
  const authors = [pubkey];
  const report = await pool
    .query([
      { authors, kinds: [PROFILE, FOLLOWS] },
      { authors, kinds: [NOTE], limit: 1 },
      { authors, kinds: [RECORD], "#d": ["agent_config", "llm_config"] },
    ])
    .finally(pool.close);
  const newest = (wanted: number) => report.events.toSorted(newestFirst).find(({ kind }) => kind === wanted);
  if (report.answered.length === 0)
    return `No relay answered (${describeFailures(report)}), so the page cannot tell whose key this is.`;

  const profile = newest(PROFILE);
  // Skills prove nothing, since people publish them too.
  if (newest(RECORD) || profileSchema.parse(parseJson(profile?.content ?? "")).bot) return undefined;
  const follows = tagValues(newest(FOLLOWS) ?? { tags: [] }, "p").length;
  const signs = [profile && "has a profile", follows && "follows people", newest(NOTE) && "has posted notes"];
  const found = signs.filter((sign) => typeof sign === "string");
  if (found.length === 0) return undefined;
  return `This key ${new Intl.ListFormat("en").format(found)}, and holds no agent's settings. It looks like a person's own.`;
}
