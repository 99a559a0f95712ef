/** Cron's fields. A step starts afresh with each `period`, so it is even only if it divides `size`. */
const FIELDS = [
  { unit: "seconds", period: "minute", size: 60 },
  { unit: "minutes", period: "hour", size: 60 },
  { unit: "hours", period: "day", size: 24 },
  { unit: "days", period: "month", size: 1 },
  { unit: "months", period: "year", size: 12 },
  { unit: "days", period: "week", size: 7 },
];
/** A step over a whole field. */
const STEP = /^(?:\*|\d+|0-59|0-23)\/(\d+)$/;

const isAny = (field = "*"): boolean => /^(\*(\/1)?|\?)$/.test(field);

/** Why a valid cron expression would not do what its writer most likely meant, with the fix. */
export function whyMisleading(expression: string): string | undefined {
  const written = expression.split(" ");
  const fields = written.length === 5 ? ["0", ...written] : written;
  for (const [index, { unit, period, size }] of FIELDS.entries()) {
    for (const part of fields[index]?.split(",") ?? []) {
      const step = Number(STEP.exec(part)?.[1] ?? 1);
      if (size % step === 0) continue;
      const fix =
        unit === "months"
          ? "List the months, as in 1,6,11."
          : `For even gaps, give "every ${step} ${unit}${unit === "days" ? " at 09:00" : ""}" as the schedule. For fixed times, list them with commas.`;
      return `In cron, ${part} does not mean every ${step} ${unit}: the count starts again each ${period}. ${fix}`;
    }
  }
  const [, minute, hour = "", day, , weekday] = fields;
  if (minute === "*" && STEP.test(hour) && !isAny(hour))
    return `In cron, "* ${hour}" fires every minute of those hours. Write "0 ${hour}" for once, or "0-59 ${hour}" if that is meant.`;
  if (!isAny(day) && !isAny(weekday))
    return "In cron, a day of the month with a weekday fires on either, not only when both hold. Give one of them, or a weekday such as 1#2 for the second Monday.";
  return undefined;
}
