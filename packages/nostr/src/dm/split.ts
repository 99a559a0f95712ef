import { byteLength, DidactylError } from "@didactyl/util";

/** Holds any one code point, however it is escaped. */
const SMALLEST_PART = 16;

const sizeInJson = (text: string): number => byteLength(JSON.stringify(text));

/**
 * Cuts text into parts of at most `maxBytes` once escaped as JSON. Joined, they are the text again. A cut falls
 * after a paragraph, a line or a word where one is near, and never inside what a reader sees as one character.
 */
export function splitText(text: string, maxBytes: number): string[] {
  if (!(maxBytes >= SMALLEST_PART))
    throw new DidactylError("bad_option", `A part needs ${SMALLEST_PART} bytes or more.`);
  const parts: string[] = [];
  let rest = text;
  while (rest.length > maxBytes || sizeInJson(rest) > maxBytes) {
    let length = Math.min(rest.length, maxBytes);
    for (let size = sizeInJson(rest.slice(0, length)); size > maxBytes; size = sizeInJson(rest.slice(0, length))) {
      length = Math.min(length - 1, Math.floor((length * maxBytes) / size));
    }
    const cut = characterStart(rest, naturalBreak(rest.slice(0, length)));
    parts.push(rest.slice(0, cut));
    rest = rest.slice(cut);
  }
  return [...parts, rest];
}

function naturalBreak(text: string): number {
  for (const mark of ["\n\n", "\n", " "]) {
    const at = text.lastIndexOf(mark);
    if (at > text.length * 0.7) return at + mark.length;
  }
  return text.length;
}

function characterStart(text: string, at: number): number {
  const start = new Intl.Segmenter().segment(text.slice(0, at + 2)).containing(at)?.index;
  // A pile of combining marks can be longer than a part. It is cut between code points.
  return start || (/[\udc00-\udfff]/.test(text.charAt(at)) ? at - 1 : at);
}
