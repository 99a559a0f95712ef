import type { Host, Report, Written } from "@didactyl/nostr";
import { DidactylError } from "@didactyl/util";
import { shorten } from "./text.ts";

const MAX_REASON_CHARACTERS = 80;

export function ownRelays(host: Host): string[] {
  return host.transport.status().map(({ url }) => url);
}

/**
 * Describes which relays failed. Other people's relays are only counted, as their names and reasons are foreign text.
 * Those in `admins`, the admin's own, are named like ours.
 */
export function failuresIn(host: Host, { failed }: Pick<Report, "failed">, admins: string[] = []): string {
  const own = [...ownRelays(host), ...admins];
  const ours = new Map(failed.filter(({ relay }) => own.includes(relay)).map(({ relay, reason }) => [relay, reason]));
  const others = new Set(failed.map(({ relay }) => relay).filter((relay) => relay && !own.includes(relay))).size;
  const parts = [...ours].map(
    ([relay, reason]) => `${relay}: ${shorten(reason.replace(/\s+/g, " "), MAX_REASON_CHARACTERS)}`,
  );
  if (others > 0) parts.push(`${others} relay${others > 1 ? "s" : ""} of other people`);
  return parts.join("; ") || "none is within reach";
}

export interface Delivery {
  relays_published: number;
  queued?: string;
}

/** What became of an event in the outbox. Throws if every relay refused it for good. */
export function deliveryOf(
  host: Host,
  report: Report,
  afterRefusal = "It was not sent.",
  admins: string[] = [],
): Delivery {
  const { answered, failed } = report;
  if (answered.length > 0) return { relays_published: answered.length };
  const why = failuresIn(host, report, admins);
  if (failed.length > 0 && failed.every(({ temporary }) => !temporary)) {
    throw new DidactylError("refused", `Every relay refused it (${why}). ${afterRefusal}`);
  }
  return {
    relays_published: 0,
    queued: `No relay has taken it yet (${why}). It is queued and goes out by itself. Do not send it again.`,
  };
}

/** What became of an edit in the store. */
export function editOutcome(host: Host, written: Written): { changed: boolean; event_id?: string } & Partial<Delivery> {
  const { changed, event } = written;
  if (!changed) return { changed };
  const delivery = deliveryOf(host, written, "The change is kept and offered to them again.");
  return { changed, event_id: event?.id, ...delivery };
}
