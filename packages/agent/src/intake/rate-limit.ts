import { type Clock, DAY, elapsed, HOUR, MINUTE } from "@didactyl/util";
import QuickLRU from "quick-lru";
import * as z from "zod";

/** The most that is let through in any minute, hour and day. One that is left out keeps its default. */
export interface Rate {
  perMinute?: number;
  perHour?: number;
  perDay?: number;
}

const most = z.union(
  [z.int().nonnegative(), z.literal(Number.POSITIVE_INFINITY)],
  "Use a whole number from 0, or Infinity.",
);
export const rateSchema = z.strictObject({ perMinute: most, perHour: most, perDay: most }).partial();

/** For one sender who is not the admin. A bot that answers our answers meets these, and falls silent. */
export const SENDER_RATE: Rate = { perMinute: 10, perHour: 40, perDay: 100 };

const WINDOWS = [
  { name: "perMinute", seconds: MINUTE, span: "a minute" },
  { name: "perHour", seconds: HOUR, span: "an hour" },
  { name: "perDay", seconds: DAY, span: "a day" },
] as const;

/**
 * Counts one more under `key`, or else gives the limit that forbids it. What `hasPiledUp` did not come within one
 * minute, so that limit is not held against it.
 */
export type RateLimit = (key?: string, hasPiledUp?: boolean) => { most: number; span: string } | undefined;

export function createRateLimit(clock: Clock, defaults: Rate, given: Rate = {}): RateLimit {
  const limits = WINDOWS.flatMap((window) => {
    const most = given[window.name] ?? defaults[window.name] ?? Number.POSITIVE_INFINITY;
    return Number.isFinite(most) ? { ...window, most } : [];
  });
  const longest = limits.at(-1)?.seconds ?? 0;
  const arrivals = new QuickLRU<string, number[]>({ maxSize: 5000 });
  return (key = "", hasPiledUp = false) => {
    // Not the wall clock, whose step would lift a limit or prolong it.
    const now = elapsed(clock) / 1000;
    const times = arrivals.get(key) ?? [];
    while ((times[0] ?? Number.POSITIVE_INFINITY) <= now - longest) times.shift();
    const met = limits.find(({ name, most, seconds }) => {
      const isFull = (times.at(-most) ?? Number.NEGATIVE_INFINITY) > now - seconds;
      return most === 0 || (isFull && !(hasPiledUp && name === "perMinute"));
    });
    if (met) return met;
    times.push(now);
    arrivals.set(key, times);
    return undefined;
  };
}
