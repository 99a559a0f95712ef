// Makes other people's text safe to put in a line of ours, and comparable.
import { startOf } from "@didactyl/util";

/** Each Latin letter, with the Cyrillic, Greek and other characters that pass for it in either case. */
const LOOK_ALIKES = [
  "aаαɑᴀ",
  "bвьβʙƅ",
  "cсϲᴄς",
  "dԁᴅđ",
  "eеεєᴇ",
  "fꜰ",
  "gɡɢԍ",
  "hнһʜ",
  "jјϳᴊȷ",
  "kкκᴋ",
  "li1|ıіιӏɪʟɩǀł",
  "mмμᴍ",
  "nпɴո",
  "o0оοσօᴏø",
  "pрρᴘ",
  "qԛ",
  "rгʀ",
  "sѕꜱ",
  "tтτᴛ",
  "uսᴜ",
  "vѵᴠ",
  "wԝѡωᴡ",
  "xхχ",
  "yуүγʏ",
  "zζᴢ",
];
const LATIN = new Map(LOOK_ALIKES.flatMap(([latin = "", ...others]) => others.map((other) => [other, latin])));
/** Greek letters whose two cases pass for different Latin ones. */
const BY_CASE: Record<string, string> = { Η: "h", η: "n", Ν: "n", ν: "v", Υ: "y", υ: "u" };
/** Controls, direction marks and other characters that show nothing. Joiners stay, as emoji and Persian need them. */
const INVISIBLE = /(?![\u200c\u200d]|\ufe0f)[\p{Cc}\p{Cf}\p{Cs}\p{Default_Ignorable_Code_Point}]/gu;
/** The start of something that reads like one of our own marks, such as "[followed]". */
const FALSE_MARK = /[[［](?=[^[\]]{0,40}(?:follow|admin|namesake|agent))([^[\]]{0,80})\]?/giu;

const shortened = (text: string, length: number): string => (text.length > length ? `${startOf(text, length)}…` : text);

/** In lower case, without accents, and with single spaces. */
export function folded(text: string): string {
  return text
    .normalize("NFKD")
    .replace(/[\u0300-\u036f\p{Cf}]/gu, "")
    .normalize("NFC")
    .toLowerCase()
    .replaceAll("’", "'")
    .replace(/\s+/g, " ");
}

/**
 * What a name looks like. Two names that a reader could take for each other mostly have the same skeleton.
 *
 * @example
 * skeletonOf("Grаce ⚡") === skeletonOf("grace"); // true, although the first has a Cyrillic а
 */
export function skeletonOf(name: string): string {
  const lower = folded(name.replace(INVISIBLE, "").replace(/[ΗηΝνΥυ]/g, (letter) => BY_CASE[letter] ?? letter));
  const latin = [...lower].map((each) => LATIN.get(each) ?? each).join("");
  const letters = latin.replace(/[^\p{L}\p{N}]/gu, "");
  return letters.replaceAll("rn", "m").replaceAll("vv", "w") || latin.trim();
}

/**
 * Someone's text on one line of at most `length` characters, so that it cannot pass for another entry or for a mark.
 *
 * @example
 * plainLine("one\ntwo", 280); // "one ⏎ two"
 */
export function plainLine(text: string, length: number): string {
  const lines = text.split(/[\n\r\v\f\u0085\u2028\u2029]/).map((line) => line.replace(/\s+/g, " ").trim());
  const line = lines.filter(Boolean).join(" ⏎ ").replace(INVISIBLE, "");
  return shortened(line, length).replace(FALSE_MARK, "($1)");
}

/** A name without the brackets, colons and ticks that could end it early or pass for a mark. */
export function plainName(name: string, length: number): string {
  const words = name.normalize("NFKC").replace(/[\s\p{Ps}\p{Pe}\p{Pi}:꞉∶"<>✓✔✅☑]+/gu, " ");
  return shortened(words.replace(INVISIBLE, "").trim(), length);
}

/** "now", "5m", "3h", "12d" or, past two months, the date. */
export function ageOf(createdAt: number, now: number): string {
  const minutes = Math.floor((now - createdAt) / 60);
  if (minutes < 1) return "now";
  if (minutes < 60) return `${minutes}m`;
  if (minutes < 48 * 60) return `${Math.floor(minutes / 60)}h`;
  const days = Math.floor(minutes / 1440);
  return days < 60 ? `${days}d` : (new Date(createdAt * 1000).toJSON()?.slice(0, 10) ?? "undated");
}
