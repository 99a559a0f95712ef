// A public relay's limit on the writes of one address.
import * as z from "zod";

export const BURST = 6;
export const PER_MINUTE = 6;
/** One more refusal than this within an hour is a ban, for good. */
export const TOLERATED = 10;
const HOUR_MS = 3_600_000;

export const limiterSchema = z.object({
  allowance: z.number().default(BURST),
  at: z.number().default(0),
  taken: z.number().default(0),
  /** When each write was refused, up to the ban. */
  refusals: z.array(z.number()).default([]),
  mostInAnHour: z.number().default(0),
});
export type Limiter = z.output<typeof limiterSchema>;

export const isBanned = ({ mostInAnHour }: Limiter): boolean => mostInAnHour > TOLERATED;

/** Counts a write, and gives the reason if it is refused. */
export function countWrite(limiter: Limiter, now: number): string | undefined {
  if (isBanned(limiter)) return "banned: too many refused writes";
  limiter.allowance = Math.min(BURST, limiter.allowance + ((now - limiter.at) * PER_MINUTE) / 60_000);
  limiter.at = now;
  if (limiter.allowance >= 1) {
    limiter.allowance--;
    limiter.taken++;
    return undefined;
  }
  limiter.refusals.push(now);
  limiter.mostInAnHour = Math.max(limiter.mostInAnHour, limiter.refusals.filter((at) => at > now - HOUR_MS).length);
  return "rate-limited: slow down";
}
