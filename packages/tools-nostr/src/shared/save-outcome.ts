import type { Host, Written } from "@didactyl/nostr";
import { type Delivery, failuresIn } from "./reports.ts";

/** What became of a write. It is on disk in any case, and the outbox keeps offering it to the relays. */
export function saveOutcome(host: Host, written: Written | undefined): Partial<Delivery> {
  if (!written?.changed) return {};
  if (written.answered.length > 0) return { relays_published: written.answered.length };
  const why = written.failed.length > 0 ? ` (${failuresIn(host, written)})` : "";
  return { relays_published: 0, queued: `Saved here, but no relay has it yet${why}. Do not save it again.` };
}
