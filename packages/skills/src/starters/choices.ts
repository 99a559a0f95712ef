// Reads what a person may choose about a ready-made skill: its time of day, or its words.
import { DidactylError } from "@didactyl/util";

const MAX_PHRASE_CHARACTERS = 100;

/** The cron text for every day at "7", "at 7:30", "7.30pm" or "19h30". */
export function dailyAt(typed: string): string {
  const [, hours, minutes = "0", half] =
    /^(?:at )?(\d{1,2})(?:[:.h]?(\d\d)|h)? ?(?:([ap])\.?m|o['’]clock)?\.?$/.exec(typed.trim().toLowerCase()) ?? [];
  const hour = Number(hours);
  if (!(half ? hour >= 1 && hour <= 12 : hour <= 23) || Number(minutes) > 59)
    throw new DidactylError("bad_time", "Give a time of day, such as 7:30 or 6pm. For another schedule, just ask me.");
  return `${Number(minutes)} ${half ? (hour % 12) + (half === "p" ? 12 : 0) : hour} * * *`;
}

/** The searches in a list whose items are parted by commas, lines or "or". Each is in lower case, and comes once. */
export function searchesIn(typed: string): string[] {
  const items = typed
    .toLowerCase()
    .replace(/[“”„]/g, '"')
    .match(/(?:"[^"]*"|(?!\sor\s)[^,;，、\n])+|\sor(?=\s)/g);
  const searches = (items ?? [])
    .filter((item) => !/^\sor$/.test(item))
    .map((item) => item.trim().replace(/\s+/g, " ").replace(/[.!]$/, ""))
    .filter((item) => /[^\s"]/.test(item));
  if (searches.some(({ length }) => length > MAX_PHRASE_CHARACTERS))
    throw new DidactylError(
      "too_long",
      `Put commas between the words. One takes ${MAX_PHRASE_CHARACTERS} characters at most.`,
    );
  return [...new Set(searches)];
}
