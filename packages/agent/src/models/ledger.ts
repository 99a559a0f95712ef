// What was spent, and when. Recent spending is kept by the quarter of an hour, within which no zone's date changes, so
// "today" is right in whatever zone is set. Older spending is kept by the date that it had when it was folded.
import { dateIn } from "@didactyl/skills";
import { type Changes, readRows } from "@didactyl/util";
import * as z from "zod";
import type { DayUsage } from "../agent.ts";
import type { Uses } from "../services.ts";

const DAYS = "usage/";
const SLOTS = "usage-slots/";
const DAYS_KEPT = 31;
const SLOT_MS = 15 * 60_000;
/** Two days. */
const SLOTS_KEPT = 192;

const spentSchema = z.object({
  requests: z.number(),
  input: z.number(),
  output: z.number(),
  cached: z.number().default(0),
  usd: z.number().optional(),
  sats: z.number(),
  thinkingSats: z.number().optional(),
  /** The admin was told that the budget ran out. */
  told: z.boolean().optional(),
  /** The part of it that a public audience has used. */
  audienceTokens: z.number().optional(),
  audienceUsd: z.number().optional(),
});
const slotSchema = spentSchema.extend({ version: z.literal(1) });
type Spent = z.output<typeof spentSchema>;

const NOTHING: Spent = { requests: 0, input: 0, output: 0, cached: 0, sats: 0 };

export interface Ledger {
  today(): Spent;
  /** Counts this as spent now. The caller writes the changes. */
  add(spent: Partial<Spent>): Changes;
  /** Newest first, beginning with today. */
  days(): DayUsage[];
}

function addTo(totals: Map<string, Spent>, key: string, more: Partial<Spent>): void {
  const total = { ...(totals.get(key) ?? NOTHING) };
  for (const name of [
    "requests",
    "input",
    "output",
    "cached",
    "usd",
    "sats",
    "thinkingSats",
    "audienceTokens",
    "audienceUsd",
  ] as const) {
    const amount = more[name];
    if (amount !== undefined) total[name] = (total[name] ?? 0) + amount;
  }
  totals.set(key, more.told ? { ...total, told: true } : total);
}

export async function openLedger({
  storage,
  clock,
  timezone,
}: Uses<"storage" | "clock" | "timezone">): Promise<Ledger> {
  const folded = new Map(await readRows(storage, DAYS, spentSchema));
  const rows = await readRows(storage, SLOTS, slotSchema);
  const slots = new Map(rows.map(([slot, { version: _, ...spent }]) => [slot, spent]));
  const date = (): string => dateIn(clock.now(), timezone());
  const dateOf = (slot: string): string => dateIn(Number(slot) * SLOT_MS, timezone());
  let summed: { zone: string; days: Map<string, Spent> } | undefined;

  function byDate(): Map<string, Spent> {
    if (summed?.zone === timezone()) return summed.days;
    summed = { zone: timezone(), days: new Map(folded) };
    for (const [slot, spent] of slots) addTo(summed.days, dateOf(slot), spent);
    return summed.days;
  }

  /** Moves the slots that are far from `now` into their days, and drops the oldest days. */
  function fold(now: number): Changes {
    const changes: Changes = {};
    for (const [slot, spent] of slots) {
      if (Math.abs(now - Number(slot)) <= SLOTS_KEPT) continue;
      const day = dateOf(slot);
      addTo(folded, day, spent);
      slots.delete(slot);
      Object.assign(changes, { [SLOTS + slot]: undefined, [DAYS + day]: JSON.stringify(folded.get(day)) });
    }
    // Today is kept even if a wrong clock has left many later days.
    for (const day of [...folded.keys()].sort().slice(0, -DAYS_KEPT)) {
      if (day === date()) continue;
      folded.delete(day);
      changes[DAYS + day] = undefined;
      summed = undefined;
    }
    return changes;
  }

  const today = (): Spent => byDate().get(date()) ?? NOTHING;
  return {
    today,
    add(spent) {
      const now = Math.floor(clock.now() / SLOT_MS);
      const slot = String(now);
      const tidied = slots.has(slot) ? {} : fold(now);
      addTo(byDate(), dateOf(slot), spent);
      addTo(slots, slot, spent);
      return { ...tidied, [SLOTS + slot]: JSON.stringify({ version: 1, ...slots.get(slot) }) };
    },
    days: () =>
      [...new Map([...byDate(), [date(), today()]])]
        .filter(([day]) => day <= date())
        .sort(([a], [b]) => (a < b ? 1 : -1))
        .slice(0, DAYS_KEPT)
        .map(([day, { told, audienceTokens, audienceUsd, ...usage }]) => ({ date: day, ...usage })),
  };
}
