// Schedules such as "every 90 minutes". Each firing is counted from a fixed start and never from the one before, so
// there is no drift, and every runtime works out the same times with nothing stored.
import { DidactylError } from "@didactyl/util";
import { DateTime } from "luxon";
import type { Cron } from "./schedule.ts";

const SECONDS = { s: 1, m: 60, h: 3600, d: 86_400, w: 604_800 };
const LONGEST_DAYS = 3660;
/** A Monday. */
const DEFAULT_START = "2024-01-01";
const INTERVAL =
  /^@?every (?<length>.+?)(?: at (?<hour>\d\d?):(?<minute>\d\d))?(?: (?:from|starting) (?<start>\d.+))?$/i;
const PART =
  /(?:(\d+(?:\.\d+)?) ?|^)(s(?:ec(?:ond)?s?)?|m(?:in(?:ute)?s?)?|h(?:(?:ou)?rs?)?|d(?:ays?)?|w(?:eeks?)?)(?![a-z])/g;

export const isInterval = (expression: string): boolean => /^@?every\b/i.test(expression);

function broken(reason: string): DidactylError {
  const forms = '"every 90 minutes", "every 3 days at 09:00" or "every 2 weeks from 2030-01-31T08:00"';
  return new DidactylError("bad_cron", `${reason}. Give a schedule such as ${forms}, or cron, as in 0 8 * * 1.`);
}

/** Days and weeks alone are counted on the calendar, so that they keep their time of day when clocks change. */
function lengthOf(text: string): { seconds: number; isCalendar: boolean } {
  const parts = [...text.matchAll(PART)].map(([, count = "1", unit = ""]) => ({
    count: Number(count),
    seconds: SECONDS[unit[0] as keyof typeof SECONDS],
  }));
  const isRead = !text.replace(PART, "").replace(/\band\b|[ ,]/g, "");
  if (!isRead) throw broken("The interval cannot be read");
  const seconds = Number(parts.reduce((sum, part) => sum + part.count * part.seconds, 0).toFixed(6));
  if (!Number.isInteger(seconds) || seconds < 1 || seconds > LONGEST_DAYS * SECONDS.d)
    throw broken(`An interval is a whole number of seconds, from 1 second to ${LONGEST_DAYS} days`);
  return { seconds, isCalendar: seconds % SECONDS.d === 0 && parts.every((part) => part.seconds >= SECONDS.d) };
}

export function parseInterval(expression: string, zone: string): Cron {
  const { length = "", hour, minute, start = DEFAULT_START } = INTERVAL.exec(expression)?.groups ?? {};
  const { seconds, isCalendar } = lengthOf(length.toLowerCase());
  if (hour && !isCalendar) throw broken('Only whole days have a time of day. Give the first firing after "from"');
  if (hour && start.length > DEFAULT_START.length) throw broken("The time of day is given twice");
  const iso = hour ? `${start}T${hour.padStart(2, "0")}:${minute}` : start.replace(" ", "T").toUpperCase();
  const first = DateTime.fromISO(iso, { zone });
  if (!first.isValid || !/^\d{4}-\d\d-\d\d/.test(start)) throw broken("The start or the time of day cannot be read");

  const firing = (count: number): number =>
    isCalendar
      ? first.plus({ days: (count * seconds) / SECONDS.d }).toMillis()
      : first.toMillis() + count * seconds * 1000;
  /** The number of the last firing at or before a time, or -1. A change of the clocks can put the guess off by one. */
  function countAt(ms: number): number {
    let count = Math.floor((ms - first.toMillis()) / (seconds * 1000)) + 1;
    while (count >= 0 && firing(count) > ms) count--;
    return Math.max(count, -1);
  }
  return {
    next: (after) => firing(countAt(after) + 1),
    latest: (until) => (countAt(until) < 0 ? Number.NEGATIVE_INFINITY : firing(countAt(until))),
  };
}
