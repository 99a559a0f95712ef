import { nameFor } from "@didactyl/skills";
import { type Changes, type LocalStorage, readRows } from "@didactyl/util";
import * as z from "zod";
import type { Firing } from "../agent.ts";

const MAX_LOGGED = 200;

const accountSchema = z.object({
  address: z.string(),
  /** For each trigger, the time up to which it has been dealt with, in milliseconds. It begins at activation. */
  marks: z.record(z.string(), z.number()),
  /** Runs that failed in a row. */
  failures: z.number(),
  /** The version that was paused, so that an edit resumes it. */
  paused: z.string().optional(),
});
export type Account = z.output<typeof accountSchema>;

const firingSchema: z.ZodType<Firing> = z.object({
  id: z.string(),
  at: z.number(),
  skill: z.string(),
  trigger: z.string(),
  late: z.boolean().optional(),
  status: z.enum(["waiting", "skipped", "answered", "limit", "stopped", "failed"]),
  detail: z.string().optional(),
});

/** What this home remembers of its triggers. Methods that give changes have applied them here, and leave the write to the caller. */
export interface Ledger {
  of(address: string): Account;
  update(address: string, change: Partial<Account>): Changes;
  /** Forgets the skills that are no longer adopted. */
  keepOnly(addresses: readonly string[]): Changes;
  /** Oldest first. */
  log(): Firing[];
  /** Adds to the log, or replaces the entry with this id. */
  note(firing: Firing): Changes;
}

export async function openLedger(storage: LocalStorage): Promise<Ledger> {
  const accounts = new Map((await readRows(storage, "trigger/", accountSchema)).map(([, row]) => [row.address, row]));
  const logged = (await readRows(storage, "firing/", firingSchema)).sort(([, a], [, b]) => a.at - b.at);
  const log = new Map(logged);
  const keyOf = (address: string): string => `trigger/${nameFor(address)}`;
  const of = (address: string): Account => accounts.get(address) ?? { address, marks: {}, failures: 0 };
  return {
    of,
    log: () => [...log.values()],
    update(address, change) {
      accounts.set(address, { ...of(address), ...change });
      return { [keyOf(address)]: JSON.stringify(accounts.get(address)) };
    },
    keepOnly(addresses) {
      const kept = new Set(addresses);
      const gone = [...accounts.keys()].filter((address) => !kept.has(address));
      for (const address of gone) accounts.delete(address);
      return Object.fromEntries(gone.map((address) => [keyOf(address), undefined]));
    },
    note(firing) {
      log.set(firing.id, firing);
      const old = [...log.keys()].slice(0, -MAX_LOGGED);
      for (const id of old) log.delete(id);
      return Object.fromEntries([...old, firing.id].map((id) => [`firing/${id}`, JSON.stringify(log.get(id))]));
    },
  };
}
