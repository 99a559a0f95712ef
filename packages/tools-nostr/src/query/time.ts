import { DAY, DidactylError, HOUR, MINUTE } from "@didactyl/util";

const UNITS: [RegExp, number][] = [
  [/^s(ec(ond)?s?)?$/, 1],
  [/^m(in(ute)?s?)?$/, MINUTE],
  [/^h((ou)?rs?)?$/, HOUR],
  [/^d(ays?)?$/, DAY],
  [/^w((ee)?ks?)?$/, 7 * DAY],
  [/^mo(nths?)?$/, 30 * DAY],
  [/^y((ea)?rs?)?$/, 365 * DAY],
];
const ISO = /^(\d{4}-\d\d-\d\d)(?:[t ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?) ?(z|[+-]\d\d:?\d\d)?)?$/;
/** In seconds this is the year 5138, so a larger number is in milliseconds. */
const MAX_SECONDS = 1e11;
/** March 1973. A smaller number, such as 24, was not meant as a date. */
const MIN_SECONDS = 1e8;

/** Reads "24h", "3 days ago", "today", an ISO date or Unix time, into seconds. Dates are in `timeZone`. */
export function parseTime(value: string | number, now: number, timeZone: string): number {
  const time = read(String(value).trim().toLowerCase(), now, timeZone);
  if (Number.isFinite(time)) return Math.max(0, Math.floor(time));
  throw new DidactylError("bad_time", 'Give since and until as "24h", "7d", "today", "2025-01-31" or Unix seconds.');
}

function read(text: string, now: number, timeZone: string): number {
  if (/^\d+(\.\d+)?$/.test(text)) {
    const number = Number(text);
    if (number > 0 && number < MIN_SECONDS) return Number.NaN;
    return number > MAX_SECONDS ? number / 1000 : number;
  }
  if (text === "now") return now;
  if (text === "today" || text === "yesterday") {
    const midnight = Math.floor((now + offsetAt(now, timeZone)) / DAY) * DAY;
    return fromWallTime(midnight - (text === "today" ? 0 : DAY), timeZone);
  }
  const [, date, time = "00:00", zone] = ISO.exec(text) ?? [];
  if (date) {
    // Date.parse turns 30 February into March.
    if (new Date(date).toJSON()?.slice(0, 10) !== date) return Number.NaN;
    const parsed = Date.parse(`${date}T${time}${zone?.toUpperCase() ?? "Z"}`) / 1000;
    return zone || Number.isNaN(parsed) ? parsed : fromWallTime(parsed, timeZone);
  }
  const [, count, unit = ""] = /^(?:now ?- ?|-|last |past )?(\d+(?:\.\d+)?) ?([a-z]+)(?: ago)?$/.exec(text) ?? [];
  return now - Number(count) * (UNITS.find(([name]) => name.test(unit))?.[1] ?? Number.NaN);
}

function fromWallTime(wall: number, timeZone: string): number {
  return wall - offsetAt(wall - offsetAt(wall, timeZone), timeZone);
}

function offsetAt(time: number, timeZone: string): number {
  const text = new Intl.DateTimeFormat("en", { timeZone, timeZoneName: "longOffset" }).format(time * 1000);
  const [, sign = "+", hours = 0, minutes = 0] = /GMT([+-])(\d\d):(\d\d)/.exec(text) ?? [];
  return (sign === "-" ? -1 : 1) * (Number(hours) * HOUR + Number(minutes) * MINUTE);
}
