// How a text falls into words. Where a script has no spaces, or glues particles to its words as Korean does, no
// dictionary cuts a text and a query in the same places. So such text is indexed as characters and pairs of them.

import { stemmer } from "stemmer";

const UNSPACED = "\\p{scx=Han}\\p{scx=Hira}\\p{scx=Kana}\\p{sc=Hang}\\p{sc=Thai}\\p{sc=Laoo}\\p{sc=Khmr}\\p{sc=Mymr}";
const UNSPACED_START = new RegExp(`^[${UNSPACED}]`, "u");
/** A run of unspaced script, another word, or an emoji. */
const WORD = new RegExp(`[${UNSPACED}]+|(?:(?![${UNSPACED}])[\\p{L}\\p{N}\\p{M}])+|\\p{Extended_Pictographic}`, "gu");
/** Accents, the vowel marks of Hebrew and Arabic, the Arabic filler stroke, and variation selectors. */
const OPTIONAL_MARKS = /[\u0300-\u036f]|[\u0591-\u05bd]|[\u05c1\u05c2]|[\u064b-\u065f]|\u0670|\u0640|[\ufe00-\ufe0f]/g;

/** Words that say nothing of a subject. The single letters are what is left of "it's" or "don't". */
const FILLERS = new Set(
  `a about again all also am an and any are as at be been being but by can could d did didn do does doesn doing don for
  from had has have he hello her here hers hey hi him his how i if in into is isn it its just let ll m me my no not now of
  oh ok okay on or our please re s she should so some t than thank thanks that the their them then there these they this
  those to too us ve very was we were what when where which who whom whose why will with would yes you your
  我 你 的 了 是 在 吗 呢 我的 什么 の は が を に で と も か です ます`.split(/\s+/),
);

/** Without case and accents. */
export function fold(text: string): string {
  return text.normalize("NFKD").replace(OPTIONAL_MARKS, "").normalize("NFC").toLowerCase().replaceAll("ß", "ss");
}

export const isUnspaced = (word: string): boolean => UNSPACED_START.test(word);

/** A run of unspaced script comes as one word. */
export function wordsOf(text: string): string[] {
  // The same result, several times sooner.
  if (!/[\u0080-\uffff]/.test(text)) return text.toLowerCase().match(/[a-z\d]+/g) ?? [];
  return fold(text).replace(/\p{P}/gu, " ").match(WORD) ?? [];
}

/** A word of three letters is its own stem, so its longer forms must lead back to it. */
export function stemOf(word: string): string {
  if (!/^[a-z]{4,30}$/.test(word)) return word;
  const stem = stemmer(word);
  // keys, paying, tried
  if (/^.[aeou]i$/.test(stem) || /^..ie[sd]$/.test(word)) return `${stem.slice(0, 2)}y`;
  // eyes, tied, using
  return stem.length === 2 && /^..e[sd]$|^[aeiou][^aeiou]ing$/.test(word) ? `${word.slice(0, 2)}e` : stem;
}

export function pairsOf(run: string): string[] {
  const characters = [...run];
  return characters.slice(1).map((character, at) => characters[at] + character);
}

let segmenter: Intl.Segmenter | undefined;

/** The first `most` words that a query is about. Fillers count only if it has nothing else, and `orFillers` is set. */
export function keywordsOf(query: string, most: number, orFillers: boolean): string[] {
  const words = wordsOf(query).flatMap((word) => {
    if (!isUnspaced(word)) return word;
    segmenter ??= new Intl.Segmenter(undefined, { granularity: "word" });
    return Array.from(segmenter.segment(word), ({ segment }) => segment);
  });
  const keywords = words.filter((word) => !FILLERS.has(word));
  return [...new Set(keywords.length === 0 && orFillers ? words : keywords)].slice(0, most);
}
