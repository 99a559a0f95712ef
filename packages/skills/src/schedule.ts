import { DidactylError, messageOf } from "@didactyl/util";
import { CronExpressionParser } from "cron-parser";
import { isInterval, parseInterval } from "./interval.ts";
import { whyMisleading } from "./misleading-cron.ts";
import { timeIn } from "./time.ts";

const CLOCK_CHANGES_MS = [30, 60, 120].map((minutes) => minutes * 60_000);

/** A schedule in one time zone. Times are milliseconds since 1970. */
export interface Cron {
  /** The first firing after this time. */
  next(after: number): number;
  /** The last firing at or before this time. */
  latest(until: number): number;
  /** Set for cron text that does not mean what it seems to, such as a step of 45 minutes: why, and the fix. */
  misleading?: string;
}

function broken(reason: string): DidactylError {
  return new DidactylError(
    "bad_cron",
    `${reason}. Use minute, hour, day, month and weekday, as in 0 8 * * *, or @daily, or "every 90 minutes".`,
  );
}

export function parseCron(written: string, zone: string): Cron {
  const expression = written
    .trim()
    .replace(/\s+/g, " ")
    .replace(/^@midnight$/i, "@daily")
    .replace(/^@\w+$/, (name) => name.toLowerCase());
  try {
    timeIn(0, zone);
  } catch {
    throw new DidactylError("bad_cron", "The time zone is unknown. Use a name such as Europe/Berlin.");
  }
  if (isInterval(expression)) return parseInterval(expression, zone);
  // cron-parser would read too few fields as "every minute".
  const fields = expression.split(" ").length;
  if (!expression.startsWith("@") && fields !== 5 && fields !== 6)
    throw broken(`The schedule has ${fields} fields, not 5 or 6`);

  const from = (ms: number): ReturnType<typeof CronExpressionParser.parse> =>
    CronExpressionParser.parse(expression, { currentDate: new Date(ms), tz: zone, hashSeed: expression });
  let everyHour: boolean;
  try {
    everyHour = from(0).fields.hour.values.length === 24;
    from(0).next();
  } catch (error) {
    throw broken(`The schedule cannot be used (${messageOf(error)})`);
  }

  /** When clocks go back, a time of day comes twice. Only its first coming counts. */
  const isRepeat = (ms: number): boolean =>
    !everyHour && CLOCK_CHANGES_MS.some((change) => timeIn(ms - change, zone) === timeIn(ms, zone));

  function search(start: number, direction: "next" | "prev"): number {
    const dates = from(start);
    for (;;) {
      const ms = dates[direction]().getTime();
      if (!isRepeat(ms)) return ms;
    }
  }

  return {
    next: (after) => search(after, "next"),
    latest: (until) => search(until + 1, "prev"),
    misleading: whyMisleading(expression),
  };
}
