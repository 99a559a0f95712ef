// Reports what limits have dropped, in a way that a flood cannot turn into a second flood: a warning an hour for each
// cause, and a summary a day for the admin.
import {
  type Changes,
  DAY,
  elapsed,
  HOUR,
  messageOf,
  onAbort,
  readKey,
  timerSlot,
  type WarningCode,
} from "@didactyl/util";
import * as z from "zod";
import type { Notices } from "../runs/notices.ts";
import type { Uses } from "../services.ts";

const KEY = "meta/drops";
const HOUR_MS = HOUR * 1000;
const DAY_MS = DAY * 1000;
/** Counts are written together, and not one by one. */
const SAVE_MS = 2000;
const MAX_LINES = 20;

const rowSchema = z.object({
  version: z.literal(1),
  /** When the first of `counts` was dropped, and when the last summary was sent. */
  since: z.number(),
  toldAt: z.number(),
  counts: z.record(z.string(), z.number()),
});

export interface Drop {
  code: WarningCode;
  /** What was dropped, in the plural: "Firings of the skill x". Neither this nor `reason` may hold others' text. */
  what: string;
  reason: string;
  /** 1 unless set, and 0 if the number is not known. */
  count?: number;
  /** Added to the warning alone. */
  detail?: string;
  /** The admin knows already, so it is left out of the summary. */
  isKnown?: boolean;
}

export interface Drops {
  /** `changes` are written within seconds. */
  add(drop: Drop, changes?: Changes): void;
  flush(): Promise<void>;
}

interface Parts extends Uses<"storage" | "clock" | "warn" | "stopping">, Pick<Notices, "notify"> {
  isActive(): boolean;
}

function summaryOf(counts: Record<string, number>): string {
  const all = Object.entries(counts).sort(([, a], [, b]) => b - a);
  const lines = all.slice(0, MAX_LINES).map(([cause, count]) => `- ${cause}${count > 0 ? ` (${count} dropped)` : ""}`);
  if (all.length > MAX_LINES) lines.push(`… and ${all.length - MAX_LINES} more causes.`);
  return ["My limits have dropped some work. I tell you this once a day at most.", ...lines].join("\n");
}

export async function openDrops({ storage, clock, warn, stopping, notify, isActive }: Parts): Promise<Drops> {
  let row = (await readKey(storage, KEY, rowSchema)) ?? { version: 1 as const, since: 0, toldAt: 0, counts: {} };
  let unsaved: Changes | undefined;
  const warned = new Map<string, { at: number; since: number }>();
  const [saving, telling] = [timerSlot(clock), timerSlot(clock)];
  onAbort(stopping, () => [saving, telling].forEach((timer) => void timer.clear()));

  async function flush(): Promise<void> {
    const changes = unsaved;
    unsaved = undefined;
    saving.clear();
    if (changes) await storage.write({ ...changes, [KEY]: JSON.stringify(row) }).catch(() => {});
  }

  async function tell(): Promise<void> {
    if (!isActive()) return telling.set(HOUR_MS, () => void tell());
    const before = row;
    row = { ...row, toldAt: clock.now(), counts: {} };
    await notify(summaryOf(before.counts), { [KEY]: JSON.stringify(row) }).catch((error) => {
      for (const [cause, count] of Object.entries(before.counts)) row.counts[cause] = count + (row.counts[cause] ?? 0);
      row = { ...row, since: clock.now(), toldAt: before.toldAt };
      if (!stopping.aborted) warn("waiting", `The summary of what was dropped is waiting. ${messageOf(error)}`);
      schedule();
    });
  }

  /** An hour after the first drop, so that one summary has a whole burst. */
  function schedule(): void {
    if (telling.isSet() || stopping.aborted || Object.keys(row.counts).length === 0) return;
    const waitMs = Math.max(row.since + HOUR_MS, row.toldAt + DAY_MS) - clock.now();
    telling.set(Math.min(Math.max(SAVE_MS, waitMs), DAY_MS), () => void tell());
  }

  schedule();
  return {
    flush,
    add({ code, what, reason, count = 1, detail, isKnown }, changes) {
      const cause = `${what}: ${reason}`;
      const last = warned.get(cause);
      if (last && elapsed(clock) - last.at < HOUR_MS) last.since += count;
      else {
        warned.set(cause, { at: elapsed(clock), since: 0 });
        const more = last?.since ? `${last.since} more were dropped since the last warning.` : "";
        warn(code, [`${what} are being dropped: ${reason}.`, detail, more].filter(Boolean).join(" "));
      }
      if (!isKnown) {
        if (Object.keys(row.counts).length === 0) row.since = clock.now();
        row.counts[cause] = count + (row.counts[cause] ?? 0);
      }
      unsaved = Object.assign(unsaved ?? {}, changes);
      if (!saving.isSet() && !stopping.aborted) saving.set(SAVE_MS, () => void flush());
      schedule();
    },
  };
}
