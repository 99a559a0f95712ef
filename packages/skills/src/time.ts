const formats = new Map<string, Intl.DateTimeFormat>();

function partsIn(ms: number, timeZone: string): Record<string, string> {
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
  return Object.fromEntries(format.formatToParts(ms).map(({ type, value }) => [type, value]));
}

/** As in 2026-03-08. */
export function dateIn(ms: number, timeZone: string): string {
  const { year, month, day } = partsIn(ms, timeZone);
  return `${year}-${month}-${day}`;
}

/** As in "Sunday 2026-03-08 09:30 (Europe/Berlin)". */
export function timeIn(ms: number, timeZone: string): string {
  const { weekday, year, month, day, hour, minute } = partsIn(ms, timeZone);
  return `${weekday} ${year}-${month}-${day} ${hour}:${minute} (${timeZone})`;
}
