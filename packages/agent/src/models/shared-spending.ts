// The last two days' spending by every runtime of this key, so that a daily limit holds across a take-over. It is one
// record with an entry for each payment, which two runtimes' versions merge by.
import type { Records } from "@didactyl/nostr";
import { dateIn } from "@didactyl/skills";
import { DAY, DidactylError, seconds } from "@didactyl/util";
import * as z from "zod";
import type { Uses } from "../services.ts";
import { SPENDING } from "./spending-record.ts";

/** More entries would not fit in a record. The oldest are then added up. */
const MAX_ENTRIES = 200;

const entrySchema = z.looseObject({ at: z.number(), sats: z.number(), by: z.string(), for: z.string() });
const recordSchema = z.looseObject({ version: z.literal(1), entries: z.record(z.string(), entrySchema) });
type Entries = z.output<typeof recordSchema>["entries"];

/** The two things that have a daily limit in sats. */
export type SpentOn = "payments" | "thinking";

export interface SharedSpending {
  /** What the other runtimes have spent today, as last read. */
  elsewhere(on: SpentOn): number;
  /** Takes in the local copy of the record. */
  reload(): Promise<void>;
  /**
   * Reads the record from the relays, and then stores an entry unless `isAllowed` says no. The same `id` counts once.
   * Rejects if no relay takes it.
   */
  add(id: string, on: SpentOn, sats: number, isAllowed?: () => boolean): Promise<void>;
}

interface Parts extends Uses<"clock" | "timezone"> {
  records: Records;
  runtime: string;
}

export function createSharedSpending({ records, runtime, clock, timezone }: Parts): SharedSpending {
  const record = records.json(SPENDING, recordSchema);
  const dayOf = (at: number): string => dateIn(at * 1000, timezone());
  let known: Entries = {};

  /** Without the old ones, and with a runtime's many entries of one day as one. */
  function tidied(entries: Entries): Entries {
    const recent = Object.entries(entries).filter(([, { at }]) => Math.abs(seconds(clock) - at) < 2 * DAY);
    if (recent.length < MAX_ENTRIES) return Object.fromEntries(recent);
    const sums: Entries = {};
    for (const [, entry] of recent) {
      const key = `${entry.by} ${entry.for} ${dayOf(entry.at)}`;
      sums[key] = { ...entry, sats: entry.sats + (sums[key]?.sats ?? 0) };
    }
    return sums;
  }

  return {
    elsewhere: (on) =>
      Object.values(known)
        .filter((entry) => entry.by !== runtime && entry.for === on && dayOf(entry.at) === dayOf(seconds(clock)))
        .reduce((sum, { sats }) => sum + sats, 0),
    async reload() {
      known = (await record.peek())?.entries ?? {};
    },
    async add(id, on, sats, isAllowed = () => true) {
      const { changed, answered } = await record.edit(
        (current) => {
          known = current?.entries ?? {};
          if (!isAllowed()) return undefined;
          const entry = { at: seconds(clock), sats, by: runtime, for: on };
          return { ...current, version: 1, entries: { ...tidied(known), [id]: entry } };
        },
        { priority: "urgent" },
      );
      if (changed && answered.length === 0) throw new DidactylError("no_relay", "No relay took the record.");
    },
  };
}
