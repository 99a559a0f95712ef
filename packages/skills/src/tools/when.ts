import { casual } from "chrono-node/en";
import { DateTime, IANAZone } from "luxon";

const FORMS = 'Use a form such as "in 20 minutes", "tomorrow 9am" or 2030-01-31T08:00.';
const ZONE_AT_END = /\s\(?([a-z]+(?:\/[\w+-]+)+)\)?$/i;
const BARE_DURATION = /^(?=(\d+(\.\d+)? ?(s|secs?|seconds?|m|mins?|minutes?|h|hrs?|hours?|d|days?|w|weeks?) ?)+$)/i;

/** A future time as people write it, in milliseconds. A time of day with no zone is read in `defaultZone`. */
export function parseWhen(text: string, now: number, defaultZone: string): number {
  const plain = text
    .normalize("NFKC")
    .replace(/["“”`]/g, "")
    .replace(/\s+/g, " ")
    .trim();
  const [ending = "", named = ""] = ZONE_AT_END.exec(plain) ?? [];
  const zone = IANAZone.isValidZone(named) ? named : defaultZone;
  const phrase = (zone === named ? plain.slice(0, -ending.length) : plain)
    .replace(/\ban hour and a half\b/i, "90 minutes")
    .replace(BARE_DURATION, "in ");
  const reference = { instant: new Date(now), timezone: DateTime.fromMillis(now, { zone }).offset };
  const [result, ...others] = casual.parse(phrase, reference, { forwardDate: true });
  // "every Monday" and "9am Berlin time" would each be half understood, and so wrong.
  const unread = phrase.replace(result?.text ?? "", "").replace(/\b(at|on)\b|[\s.,!]/gi, "");
  if (!result || others.length > 0 || result.end || unread) throw new Error(`I cannot read that as one time. ${FORMS}`);
  const { start } = result;
  const [year, month, day, hour, minute, second] = (["year", "month", "day", "hour", "minute", "second"] as const).map(
    (part) => start.get(part) ?? 0,
  );
  // The offset at that date may differ from today's.
  const ms = start.isCertain("timezoneOffset")
    ? start.date().getTime()
    : DateTime.fromObject({ year, month, day, hour, minute, second }, { zone }).toMillis();
  if (!(ms > now - 1000)) throw new Error(`That time has passed. ${FORMS}`);
  return ms;
}
