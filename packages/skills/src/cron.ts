import type { Cron } from "./schedule.ts";

export type { Cron };

/** Rejects with what is wrong with the expression or the zone. The parser is large, so it is loaded on first use. */
export async function loadCron(expression: string, zone: string): Promise<Cron> {
  return (await import("./schedule.ts")).parseCron(expression, zone);
}
