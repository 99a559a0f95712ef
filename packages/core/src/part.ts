import { byteLength } from "@didactyl/util";
import { escapeContext } from "./context-block.ts";

/** How far back from its limit a part may end, to end between lines or words. */
const SLACK = 0.1;
const LONGEST_CHARACTER = 64;

/** The start of the character at `index`, as a reader sees it: a letter with its accents, or a whole emoji. */
function characterStart(text: string, index: number): number {
  const from = Math.max(0, index - LONGEST_CHARACTER);
  const near = new Intl.Segmenter().segment(text.slice(from, index + 2)).containing(index - from);
  // A pile of accents too long to be a character may be split, but never a surrogate pair.
  return near?.index ? from + near.index : index - Number((text.codePointAt(index - 1) ?? 0) > 0xffff);
}

function endNear(text: string, start: number, limit: number): number {
  const from = limit - Math.floor((limit - start) * SLACK);
  const tail = text.slice(from, limit);
  const gap = ["\n", " ", ","].map((each) => tail.lastIndexOf(each)).find((at) => at >= 0);
  return characterStart(text, gap === undefined ? limit : from + gap + 1);
}

/**
 * As much of `text` from `offset` on as takes `maxBytes` in a tool's result. It ends between lines or words where it
 * can, and never inside a character. `next` is the offset of the following part, if there is one.
 *
 * @example
 * const { part, next } = partOf(page, 0, call.maxOutputBytes - 400);
 */
export function partOf(text: string, offset: number, maxBytes: number): { part: string; next?: number } {
  const start = offset - Number((text.codePointAt(offset - 1) ?? 0) > 0xffff);
  const room = Math.max(maxBytes, 4 * LONGEST_CHARACTER);
  for (let length = room; ; ) {
    const end = start + length >= text.length ? text.length : endNear(text, start, start + length);
    // However odd the text, a part moves on.
    const part = end > start ? text.slice(start, end) : [...text.slice(start, start + 2)].slice(0, 1).join("");
    const size = byteLength(escapeContext(JSON.stringify(part), "\\u003c"));
    if (size <= room) return { part, ...(start + part.length < text.length && { next: start + part.length }) };
    length = Math.floor((part.length * room) / size);
  }
}
