import type { Host } from "@didactyl/nostr";
import { DAY, DidactylError, seconds } from "@didactyl/util";
import * as z from "zod";
import { parseTime } from "../query/time.ts";

export const spanInput = {
  since: z.string().optional().describe('"24h" (the default), "7d", "today" or a date'),
  until: z.string().optional(),
};

/** Without `since`, the day before `until`. Models fill the fields that they do not need with 0 or "". */
export function spanOf(host: Host, input: { since?: string; until?: string }): { since: number; until?: number } {
  const now = seconds(host.clock);
  const time = (text = ""): number | undefined =>
    (text.trim() && parseTime(text, now, host.settings().timezone)) || undefined;
  const until = time(input.until);
  const since = time(input.since) ?? (until ?? now) - DAY;
  if (since > (until ?? now)) {
    throw new DidactylError("bad_filter", `since is later than ${until ? "until" : "now"}, so nothing can match.`);
  }
  return { since, ...(until && { until }) };
}
