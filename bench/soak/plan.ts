// The soak's arguments, and what follows from them.
import { parseArgs } from "node:util";
import * as z from "zod";
import { BURST, PER_MINUTE, TOLERATED } from "./limiter.ts";

export const RELAYS = 3;
export const BREAK_DAYS = 3;
export const FAULTS = ["relay", "jump", "sleep", "disk"] as const;
export type Fault = (typeof FAULTS)[number];
/** What a DM costs each relay: an answer, our own copy of half of them, a post for a quarter, and the records. */
const WRITES_PER_DM = 2;
/** The shortest of the daemon's timeouts. */
const TIMEOUT_MS = 6000;
/** Under this many real milliseconds, a busy process looks like one that has stopped answering. */
const MEANINGFUL_MS = 100;

const count = z.coerce.number().int().min(0);
const planSchema = z.object({
  dms: count.min(1).default(20_000),
  kills: count.default(200),
  /** How much faster than real time the limiter and every clock run. */
  speed: count.min(1).default(60),
  /** How many of the relays limit writes. */
  limited: count.max(RELAYS).default(1),
  /** The DMs between two breaks, or 0 for no break. */
  stretch: count.default(500),
  runtimes: count.min(1).max(2).default(2),
  faults: z
    .string()
    .transform((list) => list.split(",").filter(Boolean))
    .pipe(z.array(z.enum(FAULTS)))
    .default([...FAULTS]),
});
export type Plan = z.output<typeof planSchema>;

export function readPlan(): Plan {
  const options = Object.fromEntries(Object.keys(planSchema.shape).map((name) => [name, { type: "string" } as const]));
  const { data, error } = planSchema.safeParse(parseArgs({ options }).values);
  if (data) return data;
  console.error(z.prettifyError(error));
  return process.exit(2);
}

/** Says what the run does, and which of length, timeouts and limits it gives up. */
export function describePlan({ dms, kills, speed, limited, stretch, runtimes, faults }: Plan): string {
  const timeoutMs = Math.round(TIMEOUT_MS / speed);
  const minutes = Math.ceil((dms * WRITES_PER_DM) / PER_MINUTE / speed);
  const lines = [
    `${dms} DMs, ${kills} kills, ${runtimes} runtimes. Other faults: ${faults.join(", ") || "none"}.`,
    `The limiter and every clock run ${speed} times as fast, so a timeout of ${TIMEOUT_MS / 1000} s lasts ${timeoutMs} ms.`,
    `${limited} of ${RELAYS} relays allow a burst of ${BURST} writes and then ${PER_MINUTE} a minute, and ban after ${TOLERATED} refusals within an hour.`,
    `Passing all the writes through such a limit takes at least ${minutes} real minutes.`,
    limited < RELAYS &&
      `Given up for time: answers need not pass a limit. A limited relay falls behind, and only has to keep from banning us. --limited ${RELAYS} gives up nothing.`,
    stretch > 0 &&
      `After every ${stretch} DMs are answered, both runtimes are off for ${BREAK_DAYS} days. Each start reads two days of DMs again, so --stretch 0 takes hours.`,
    timeoutMs < MEANINGFUL_MS &&
      "Given up for time: timeouts are so short that they also fire when a process is only busy.",
  ];
  return lines.filter(Boolean).join("\n");
}
