// The memory is Markdown, kept in encrypted NIP-78 records (kind 30078). New entries are appended to the head, the
// record named "memory". When that grows too large, its older entries move to archive records (archive.ts), and it
// keeps a pointer to each:
//
//   <!-- didactyl 1 older didactyl/memory/000001-9f2c41d07ab3 -->
//
//   <!-- didactyl 1 entry 5e0c7a91b2d4 2025-01-31T09:00:00Z -->
//   > The fern likes shade.
//
// The 1 is the format's version. `foreign` after the date marks an entry saved by a run that had read text by others.
// People and other runtimes may write plain Markdown into a record. That is kept byte for byte, and each paragraph or
// list item of it is read as an entry without a date.

import { idOfText } from "../shared/stored-items.ts";

export const HEAD = "memory";
export const ARCHIVE_PREFIX = "didactyl/memory/";
/** @deprecated Use `ARCHIVE_PREFIX`. */
export const SPILL_PREFIX = ARCHIVE_PREFIX;

export interface Entry {
  id: string;
  /** ISO 8601. Null for text that was written without one. */
  date: string | null;
  text: string;
  foreign?: true;
}

/** One part of a record: an entry, a pointer or blank lines. Joining every block's `raw` gives the record exactly. */
export interface Block {
  raw: string;
  entry?: Entry;
  /** The name of a record with older entries. */
  older?: string;
}

const ENTRY = /^<!-- didactyl (\d+) entry (\w+) (\S+)((?: \S+)*?) -->\s*$/;
const OLDER = /^<!-- didactyl 1 older (didactyl\/memory\/[\w-]+) -->\s*$/;
const STARTS_PASSAGE = /^(?:[-*+]|\d+[.)]|#+)\s/;
/** Splits long plain Markdown into pieces, at a space if there is one, so that every block fits in a record. */
const PIECE = /[\s\S]{1,2000}$|[\s\S]{1,2000}\s|[\s\S]{1,2000}/gu;

/** Every line of the text is quoted, so none can pass for a header or end the entry. */
export function entryBlock({ id, date, text, foreign }: Entry): string {
  const quoted = text.split(/\r\n?|\n/).map((line) => (line ? `> ${line}\n` : ">\n"));
  return `<!-- didactyl 1 entry ${id} ${date}${foreign ? " foreign" : ""} -->\n${quoted.join("")}\n`;
}

export const olderBlock = (name: string): string => `<!-- didactyl 1 older ${name} -->\n\n`;

export const joinBlocks = (blocks: Block[]): string => blocks.map(({ raw }) => raw).join("");

export function append(text: string, block: string): string {
  return !text || text.endsWith("\n\n") ? text + block : `${text}${text.endsWith("\n") ? "\n" : "\n\n"}${block}`;
}

export function parseBlocks(text: string): Block[] {
  const lines = text.split(/(?<=\n)/);
  const blocks: Block[] = [];
  let at = 0;
  function take(wanted: (line: string) => boolean): string[] {
    const from = at;
    while (at < lines.length && wanted(lines[at] ?? "")) at++;
    return lines.slice(from, at);
  }
  const blanks = (): string => take((line) => !line.trim()).join("");

  while (at < lines.length) {
    const first = lines[at++] ?? "";
    const header = ENTRY.exec(first);
    const older = OLDER.exec(first)?.[1];
    if (older) blocks.push({ raw: first + blanks(), older });
    else if (header) {
      // A Markdown formatter puts a blank line between the header and the quote.
      const gap = blanks();
      const quoted = take((line) => line.startsWith(">"));
      blocks.push({ raw: first + gap + quoted.join("") + blanks(), entry: entryOf(header, quoted) });
    } else {
      const rest = take((line) => Boolean(line.trim()) && ![STARTS_PASSAGE, ENTRY, OLDER].some((re) => re.test(line)));
      blocks.push(...((first + rest.join("") + blanks()).match(PIECE) ?? []).map(passageOf));
    }
  }
  return blocks;
}

function entryOf([, version, id = "", date = "", marks = ""]: RegExpExecArray, quoted: string[]): Entry {
  const text = quoted.map((line) => line.replace(/^> ?|\r?\n$/g, "")).join("\n");
  // An entry in a later format counts as foreign, because that format may mark it in a way that we cannot see.
  const foreign = version !== "1" || marks.split(" ").includes("foreign");
  return { id, date, text, ...(foreign && { foreign }) };
}

function passageOf(raw: string): Block {
  const text = raw.trim();
  return text ? { raw, entry: { id: idOfText(text), date: null, text } } : { raw };
}
