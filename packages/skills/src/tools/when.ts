import { DateTime, Duration, FixedOffsetZone, IANAZone, Info, type Zone } from "luxon";
import { type Phrase, readPhrase, type WallTime } from "./phrase.ts";

const FORMS = 'Use a form such as "in 20 minutes", "tomorrow 9am" or 2030-01-31T08:00.';
const ZONE_AT_END = /\s\(?([a-z]+(?:\/[\w+-]+)+)\)?$/i;
/** Before this hour people sleep, so a bare "4:30" means the afternoon unless it is said in the night. */
const WAKING_HOUR = 6;
const NIGHT_HOURS = 5;

export interface When {
  ms: number;
  /** What had to be decided, for the admin to hear. */
  notes: string[];
}

const wallOf = (time: DateTime): WallTime => time.setZone("utc", { keepLocalTime: true });
const clockOf = (time: DateTime): string => time.toFormat("HH:mm");

/** The dates that the phrase can mean, nearest first, each at the phrase's time of day. */
function datesFor({ wall, day, weekday, hasTime, isAfterMidnight }: Phrase, now: WallTime): WallTime[] {
  const today = wall.set({ year: now.year, month: now.month, day: now.day });
  const inDays = (...counts: number[]): WallTime[] => counts.map((days) => today.plus({ days }));
  // In a zone that the phrase names, it may still be yesterday, or already tomorrow.
  if (day === "none") return inDays(-1, 0, 1, 2);
  let dates = [wall];
  if (day === "weekday") {
    const ahead = ((weekday ?? 0) - now.weekday + 7) % 7;
    dates = hasTime ? inDays(ahead, ahead + 7) : inDays(ahead || 7);
  } else if (day === "date") {
    // An earlier hour of today's date is a slip, and does not mean next year.
    const isPast = wall.month * 100 + wall.day < now.month * 100 + now.day;
    if (wall.month !== 2 || wall.day !== 29) dates = [wall.set({ year: now.year + (isPast ? 1 : 0) })];
  }
  const [first = wall] = dates;
  if (weekday && first.weekday !== weekday) {
    const date = first.setLocale("en").toFormat("MMMM d, yyyy 'is a' cccc");
    throw new Error(`${date}, not a ${Info.weekdays("long", { locale: "en" })[weekday - 1]}. Say which is meant.`);
  }
  if (!isAfterMidnight) return dates;
  // Said at half past midnight, "tonight at 1" is half an hour away.
  return [
    ...(first.hasSame(now, "day") && day === "exact" ? [first] : []),
    ...dates.map((date) => date.plus({ days: 1 })),
  ];
}

/** The times that the phrase can mean, likeliest first. */
function readingsOf(phrase: Phrase, now: WallTime): WallTime[] {
  return datesFor(phrase, now).flatMap((date) => {
    if (!phrase.isEitherHalf) return date;
    // Said at half past midnight, "today at 2" is this night, but "tomorrow at 1" and "today at 12:30" never are.
    const mayBeNight = phrase.day === "none" || (date.hasSame(now, "day") && date.hour > 0);
    const isNear = mayBeNight && date.diff(now).as("hours") <= NIGHT_HOURS;
    const later = date.plus({ hours: 12 });
    return date.hour >= WAKING_HOUR || isNear ? [date, later] : later;
  });
}

/** One instant as a rule, and two in the hour that comes twice when clocks go back. */
function instantsOf(wall: WallTime, zone: Zone): DateTime[] {
  const instants = wall.setZone(zone, { keepLocalTime: true }).getPossibleOffsets();
  return instants.sort((a, b) => a.toMillis() - b.toMillis());
}

/** A future time as people write it. A time of day with no zone is read in `defaultZone`. */
export function parseWhen(text: string, nowMs: number, defaultZone: string): When {
  const plain = text
    .normalize("NFKC")
    .replace(/["“”`]/g, "")
    .replace(/\s+/g, " ")
    .trim();
  const [ending = "", named = ""] = ZONE_AT_END.exec(plain) ?? [];
  const isNamed = IANAZone.isValidZone(named);
  const home = IANAZone.create(isNamed ? named : defaultZone);
  const now = wallOf(DateTime.fromMillis(nowMs, { zone: home }));
  const phrase = readPhrase(isNamed ? plain.slice(0, -ending.length) : plain, now);
  if (!phrase) throw new Error(`I cannot read that as one time. ${FORMS}`);
  const passed = new Error(`That time has passed: it is ${now.toFormat("yyyy-MM-dd HH:mm")} (${home.name}). ${FORMS}`);
  if (phrase.elapsed !== undefined) {
    if (phrase.elapsed < 0) throw passed;
    return { ms: nowMs + phrase.elapsed, notes: [] };
  }

  const zone = phrase.offset === undefined ? home : FixedOffsetZone.instance(phrase.offset);
  for (const wall of readingsOf(phrase, now)) {
    const instants = instantsOf(wall, zone);
    const time = instants.find((each) => each.toMillis() > nowMs - 1000);
    if (!time) continue;
    const notes = [
      phrase.twoWayDate !== undefined &&
        `${phrase.twoWayDate} was taken as ${wall.setLocale("en").toFormat("MMMM d")}.`,
      phrase.isEitherHalf && `With no am or pm given, it was taken as ${clockOf(wall)}.`,
      clockOf(time) !== clockOf(wall) && `The clocks skip ${clockOf(wall)} that day, so it is ${clockOf(time)}.`,
      instants.length > 1 &&
        `${clockOf(wall)} comes twice that day. This is the ${time === instants[0] ? "first" : "second"}.`,
      /\btomorrow\b/i.test(plain) &&
        now.hour < NIGHT_HOURS &&
        `It is past midnight, so tomorrow is ${wall.toISODate()}.`,
    ];
    return { ms: time.toMillis(), notes: notes.filter((note) => note !== false) };
  }
  throw passed;
}

/** How far off a time is, as in "1 hour, 11 minutes". */
export function waitInWords(ms: number): string {
  const isShort = ms < 60_000;
  const rounded = isShort ? Math.round(ms / 1000) * 1000 : Math.round(ms / 60_000) * 60_000;
  const wait = Duration.fromMillis(Math.max(rounded, 0), { locale: "en" }).shiftTo(
    "days",
    "hours",
    "minutes",
    "seconds",
  );
  return wait.removeZeros().toHuman() || "0 seconds";
}
