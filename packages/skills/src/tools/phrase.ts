// What a phrase says of a time. chrono-node reads the words, and when.ts chooses among the times that they can mean.
import { casual } from "chrono-node/en";
import { DateTime } from "luxon";

const BARE_DURATION = /^(?=(\d+(\.\d+)? ?(s|secs?|seconds?|m|mins?|minutes?|h|hrs?|hours?|d|days?|w|weeks?) ?)+$)/i;
const MIDNIGHT = /\b((12(:00)? )?midnight|24:00)\b/i;
/** am or pm, an hour of the 24-hour clock, or a date as programs write it. */
const EXACT_HOUR = /\d ?[ap]\.?(m\b|$| )|\b(0\d|1[3-9]|2[0-3])[:.]\d\d|\d{4}-\d\d-\d\d|\b(noon|midday)\b/i;
/** A date in digits, with slashes or with dots, in which either of the first two numbers could be the month. */
const TWO_WAY_DATE = /(?<![\d/.])(0?[1-9]|1[0-2])(?:\/|\.(?=\d+\.\d))(?!\1\b)(0?[1-9]|1[0-2])\b([/.]\d+)?/;
/**
 * chrono-node counts on the machine's own clock, whose changes would show in the result. The calendar repeats every 400
 * years, and no clock was changed 400 years ago, so it is asked about that year.
 */
const CYCLE_YEARS = 400;

/** A time on a wall clock, in no zone yet. It is held as UTC, where every time comes once. */
export type WallTime = DateTime;

export interface Phrase {
  /** For "in 20 minutes": the milliseconds from now. */
  elapsed?: number;
  wall: WallTime;
  /** How the day was named: not at all, by its weekday, by a date with no year, or so that only one is meant. */
  day: "none" | "weekday" | "date" | "exact";
  /** 1 for Monday. */
  weekday?: number;
  /** False for "Saturday" alone. */
  hasTime: boolean;
  /** "4:30" may be either half of the day. `wall` then has the morning's. */
  isEitherHalf: boolean;
  /** "Friday at midnight" and "tonight at 1" fall on the date after the one named. */
  isAfterMidnight: boolean;
  /** A date such as 4/5, as it was written. */
  twoWayDate?: string;
  /** For "3pm UTC": minutes ahead of UTC. */
  offset?: number;
}

function inChronosWords(text: string): string {
  return (
    text
      .replace(/\ban hour and a half\b/i, "90 minutes")
      .replace(/\bhalf past (\d\d?)\b/i, "$1:30")
      .replace(/\b(?:a )?quarter past (\d\d?)\b/i, "$1:15")
      .replace(/\b(?:a )?quarter to ([1-9]|1[01])\b/i, (_, hour) => `${hour - 1 || 12}:45`)
      .replace(/(?<=\d|clock) in the evening\b/i, " in the afternoon")
      .replace(/\b(?:the )?day after tomorrow(?= at\b| \d)/i, "in 2 days")
      // chrono-node takes the month first, as nobody does who writes a date with dots.
      .replace(TWO_WAY_DATE, (date, day, month, year) => (date.includes("/") ? date : `${month}.${day}${year}`))
      .replace(MIDNIGHT, "12am")
      .replace(BARE_DURATION, "in ")
  );
}

/** chrono-node lets a month from January 31 run over into March. It ends on the last of February. */
function withinMonth(wall: WallTime, words: string, now: WallTime): WallTime {
  const countsMonths = /^(next|(in )?\w+) (month|year)s?( from now)?($|[.,]| at )/i.test(words);
  return countsMonths && now.day > 28 && wall.day <= 3 ? wall.minus({ days: wall.day }) : wall;
}

/** Undefined unless all of the text is one time. */
export function readPhrase(text: string, now: WallTime): Phrase | undefined {
  const words = inChronosWords(text);
  const reference = new Date(now.year - CYCLE_YEARS, now.month - 1, now.day, now.hour, now.minute, now.second);
  // Going forward would turn "last Friday" into the next one.
  const forwardDate = !/\b(last|past|ago)\b/i.test(words);
  const [result, ...others] = casual.parse(words, reference, { forwardDate });
  // "every Monday" and "9am Berlin time" would each be half understood, and so wrong.
  const unread = words.replace(result?.text ?? "", "").replace(/\b(at|on)\b|[\s.,!]/gi, "");
  if (!result || others.length > 0 || result.end || unread) return undefined;

  const { start } = result;
  const [year = 0, month = 1, day = 1, hour = 0, minute = 0, second = 0] = (
    ["year", "month", "day", "hour", "minute", "second"] as const
  ).map((part) => start.get(part) ?? 0);
  const isShifted = year < now.year - CYCLE_YEARS / 2 && !words.includes(String(year));
  const read = DateTime.utc(isShifted ? year + CYCLE_YEARS : year, month, day, hour, minute, second);
  const wall = withinMonth(read, words, now);
  const tags = start.tags();
  const isCounted = tags.has("result/relativeDateAndTime") || tags.has("casualReference/now");
  const isFromNow = isCounted && !/\w (before|after|from) (?!now)/i.test(words);

  const isNight = /night\b/i.test(words);
  const hasHour = start.isCertain("hour") && !isCounted;
  const isOpen = hasHour && !EXACT_HOUR.test(words) && !start.isCertain("timezoneOffset");
  const isSmallHour = isNight && hasHour && (isOpen ? hour % 12 < 5 : hour < 6);
  const isLate = isOpen && (isNight || /afternoon|evening/i.test(words));
  const isEitherHalf = isOpen && !isLate && !/morning/i.test(words) && hour >= 1 && hour <= 12;

  function dayNamed(): Phrase["day"] {
    if (!forwardDate || /\bnext\b/i.test(words) || start.isCertain("year")) return "exact";
    if (start.isCertain("month")) return "date";
    if (start.isCertain("weekday")) return "weekday";
    return /\bthis\b/i.test(words) ? "exact" : "none";
  }
  const isToday = dayNamed() === "exact" && /\bthis (morning|afternoon|evening|night)/i.test(words);
  const settledHour = isSmallHour || isEitherHalf ? hour % 12 : isLate ? (hour % 12) + 12 : hour;

  return {
    elapsed: isFromNow ? wall.toMillis() - now.startOf("second").toMillis() : undefined,
    wall: wall.set({ hour: settledHour, ...(isToday && { year: now.year, month: now.month, day: now.day }) }),
    day: dayNamed(),
    weekday: start.isCertain("weekday") ? start.get("weekday") || 7 : undefined,
    hasTime: hasHour || /\b(this|morning|afternoon|evening|night)\b/i.test(words),
    isEitherHalf,
    isAfterMidnight: isSmallHour || MIDNIGHT.test(text),
    twoWayDate: TWO_WAY_DATE.exec(text)?.[0],
    offset: start.isCertain("timezoneOffset") && !isCounted ? (start.get("timezoneOffset") ?? 0) : undefined,
  };
}
