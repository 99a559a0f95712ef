import type { Cron } from "./schedule.ts";

export type { Cron };

let loading: Promise<typeof import("./schedule.ts")> | undefined;

/**
 * Reads cron, or an interval such as "every 90 minutes". Rejects with what is wrong with it or the zone.
 * The parser is large, so it is loaded on first use.
 *
 * @example
 * const cron = await loadCron("0 8 * * *", "Europe/Berlin");
 * const nextMorning = new Date(cron.next(Date.now()));
 */
export async function loadCron(expression: string, zone: string): Promise<Cron> {
  loading ??= import("./schedule.ts").catch((error) => {
    loading = undefined;
    throw error;
  });
  return (await loading).parseCron(expression, zone);
}
