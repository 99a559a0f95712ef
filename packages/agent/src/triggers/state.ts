import { nameFor } from "@didactyl/skills";
import { type Changes, type LocalStorage, readRows } from "@didactyl/util";
import * as z from "zod";
import type { Firing } from "../agent.ts";

const MAX_LOGGED = 200;

const rowSchema = z.object({
  address: z.string(),
  /** For each trigger, the time in milliseconds before which it has nothing left to fire. It starts as the trigger does. */
  marks: z.record(z.string(), z.number()),
  /** Runs that failed in a row. */
  failures: z.number(),
  /** The version that was paused, so that an edit resumes it. */
  paused: z.string().optional(),
  /** Set if the model's failure caused the pause, which then began `at` this time and lasts `ms`. */
  outage: z.object({ at: z.number(), ms: z.number() }).optional(),
  /** When the admin was last told of such a pause. */
  outageToldAt: z.number().optional(),
});
export type SkillRow = z.output<typeof rowSchema>;

const firingSchema: z.ZodType<Firing> = z.object({
  id: z.string(),
  at: z.number(),
  skill: z.string(),
  trigger: z.string(),
  late: z.boolean().optional(),
  status: z.enum(["waiting", "skipped", "answered", "limit", "stopped", "failed"]),
  detail: z.string().optional(),
  count: z.number().optional(),
});

/** What this home remembers of its triggers. Methods that give changes have applied them here, and leave the write to the caller. */
export interface TriggerState {
  of(address: string): SkillRow;
  update(address: string, change: Partial<SkillRow>): Changes;
  /** Forgets the skills that are no longer adopted. */
  keepOnly(addresses: readonly string[]): Changes;
  /** Oldest first. */
  log(): Firing[];
  /** Adds to the log, or replaces the entry with this id. */
  note(firing: Firing): Changes;
  /** Marks an entry as skipped. It takes the place of its skill's last, if that was skipped for the same reason. */
  skip(id: string, reason: string): Changes;
}

export async function openTriggerState(storage: LocalStorage): Promise<TriggerState> {
  const rows = new Map((await readRows(storage, "trigger/", rowSchema)).map(([, row]) => [row.address, row]));
  const logged = (await readRows(storage, "firing/", firingSchema)).sort(([, a], [, b]) => a.at - b.at);
  const log = new Map(logged);
  const keyOf = (address: string): string => `trigger/${nameFor(address)}`;
  const of = (address: string): SkillRow => rows.get(address) ?? { address, marks: {}, failures: 0 };
  return {
    of,
    log: () => [...log.values()],
    update(address, change) {
      rows.set(address, { ...of(address), ...change });
      return { [keyOf(address)]: JSON.stringify(rows.get(address)) };
    },
    keepOnly(addresses) {
      const kept = new Set(addresses);
      const gone = [...rows.keys()].filter((address) => !kept.has(address));
      for (const address of gone) rows.delete(address);
      return Object.fromEntries(gone.map((address) => [keyOf(address), undefined]));
    },
    skip(id, detail) {
      const entry = log.get(id);
      if (!entry) return {};
      const last = [...log.values()].findLast((each) => each.skill === entry.skill && each.id !== id);
      const same = last?.detail === detail && log.delete(last.id) ? last : undefined;
      log.set(id, { ...entry, status: "skipped", detail, count: same && (same.count ?? 1) + 1 });
      return { [`firing/${id}`]: JSON.stringify(log.get(id)), ...(same && { [`firing/${same.id}`]: undefined }) };
    },
    note(firing) {
      log.set(firing.id, firing);
      const old = [...log.keys()].slice(0, -MAX_LOGGED);
      for (const id of old) log.delete(id);
      return Object.fromEntries([...old, firing.id].map((id) => [`firing/${id}`, JSON.stringify(log.get(id))]));
    },
  };
}
