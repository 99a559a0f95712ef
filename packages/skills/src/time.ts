const formats = new Map<string, Intl.DateTimeFormat>();
/** Every message asks for the present minute several times, and formatting is slow. */
let latest: { minute: number; timeZone: string; parts: Record<string, string> } | undefined;

function partsIn(ms: number, timeZone: string): Record<string, string> {
  const minute = Math.floor(ms / 60_000);
  if (latest?.minute === minute && latest.timeZone === timeZone) return latest.parts;
  const digits = "2-digit";
  const format =
    formats.get(timeZone) ??
    new Intl.DateTimeFormat("en-US", {
      timeZone,
      hourCycle: "h23",
      weekday: "long",
      year: "numeric",
      month: digits,
      day: digits,
      hour: digits,
      minute: digits,
    });
  formats.set(timeZone, format);
  const parts = Object.fromEntries(format.formatToParts(ms).map(({ type, value }) => [type, value]));
  latest = { minute, timeZone, parts };
  return parts;
}

/**
 * The date in a time zone.
 *
 * @example
 * dateIn(Date.UTC(2026, 2, 8, 8, 30), "Europe/Berlin"); // "2026-03-08"
 */
export function dateIn(ms: number, timeZone: string): string {
  const { year, month, day } = partsIn(ms, timeZone);
  return `${year}-${month}-${day}`;
}

/**
 * The weekday, date and time in a time zone.
 *
 * @example
 * timeIn(Date.UTC(2026, 2, 8, 8, 30), "Europe/Berlin"); // "Sunday 2026-03-08 09:30 (Europe/Berlin)"
 */
export function timeIn(ms: number, timeZone: string): string {
  const { weekday, year, month, day, hour, minute } = partsIn(ms, timeZone);
  return `${weekday} ${year}-${month}-${day} ${hour}:${minute} (${timeZone})`;
}
