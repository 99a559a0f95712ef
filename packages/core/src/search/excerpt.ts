import { startOf } from "@didactyl/util";
import { fold, keywordsOf, stemOf } from "./words.ts";

/** Words are looked for in these pieces, since folding a whole text would shift its positions: a word, or a part of one. */
const PIECE = /\S{1,40}/gu;

/**
 * The text if it has at most `length` characters. Otherwise a passage of about that length which holds the most words
 * of the query, with "…" where something is left out.
 *
 * @example
 * excerpt(`${"Nothing here. ".repeat(99)}The key is under the mat.`, "key", 25); // "…The key is under the mat."
 */
export function excerpt(text: string, query: string, length: number): string {
  if (text.length <= length) return text;
  // A stem can end in a letter that its word lacks, as "happi" does.
  const stems = keywordsOf(query, 24, true).map((word) =>
    word.startsWith(stemOf(word)) ? stemOf(word) : word.slice(0, -1),
  );
  const hits = [...text.matchAll(PIECE)].flatMap(({ 0: piece, index }) => {
    const folded = fold(piece);
    return stems.filter((stem) => folded.includes(stem)).map((stem) => ({ stem, index, end: index + piece.length }));
  });
  let best = { from: 0, count: 0 };
  for (const index of [0, ...hits.slice(0, 200).map((hit) => hit.index)]) {
    const from = Math.max(0, Math.min(index - Math.floor(length / 4), text.length - length));
    const shown = hits.filter((hit) => hit.index >= from && hit.end <= from + length);
    const count = new Set(shown.map(({ stem }) => stem)).size;
    if (count > best.count) best = { from, count };
  }
  const passage = startOf(text.slice(best.from), length).replace(/^[\udc00-\udfff]/, "");
  return `${best.from > 0 ? "…" : ""}${passage}${best.from + length < text.length ? "…" : ""}`;
}
