import { isUnspaced, pairsOf, stemOf, wordsOf } from "./words.ts";

/** What a word counts for where it is only a part of another, or holds another. */
const PART_WEIGHT = 0.3;
const MAX_LONGER_WORDS = 50;
/** A longer word is a key or an address, and what lies inside it is chance. */
const MAX_COMPOUND_LENGTH = 50;

/** The words of the indexed texts as they were written. The index itself holds their stems. */
export interface Vocabulary {
  /** Notes that a text has come into the index, or left it. */
  count(text: string, change: 1 | -1): void;
  /** How often these terms occur in the index. */
  usesOf(terms: Iterable<string>): number;
  /** The terms under which a text is indexed. */
  termsOf(text: string): string[];
  /** The terms that stand for a word of a query, each with its weight. `strict` leaves out those that may be chance. */
  expand(word: string, strict: boolean): Map<string, number>;
}

function expandUnspaced(word: string, strict: boolean): Map<string, number> {
  const pairs = pairsOf(word);
  if (pairs.length === 0) return new Map([[word, 1]]);
  // One Chinese character is often a word: 小猫 is a small 猫.
  const characters = strict ? [] : (word.match(/\p{sc=Han}/gu) ?? []);
  return new Map([
    ...characters.map((character) => [character, PART_WEIGHT] as const),
    ...pairs.map((pair) => [pair, 1] as const),
  ]);
}

export function createVocabulary(): Vocabulary {
  const words = new Map<string, { stem: string; uses: number }>();
  const termUses = new Map<string, number>();

  function countTerm(term: string, change: number): void {
    const uses = (termUses.get(term) ?? 0) + change;
    if (uses > 0) termUses.set(term, uses);
    else termUses.delete(term);
  }

  function termsOfWord(word: string): string | string[] {
    return words.get(word)?.stem ?? (isUnspaced(word) ? [...word, ...pairsOf(word)] : stemOf(word));
  }

  function count(text: string, change: 1 | -1): void {
    for (const word of wordsOf(text)) {
      const known = words.get(word);
      if (known) known.uses += change;
      else if (!isUnspaced(word)) words.set(word, { stem: stemOf(word), uses: 1 });
      const terms = termsOfWord(word);
      for (const term of typeof terms === "string" ? [terms] : terms) countTerm(term, change);
      if (known?.uses === 0) words.delete(word);
    }
  }

  /** The stems of the words that hold this one. One of `shortest` letters must be at their start or end. */
  function longerThan(word: string, shortest: number): string[] {
    const stem = stemOf(word);
    const part = stem.length > shortest && word.startsWith(stem) ? stem : word;
    const found: string[] = [];
    for (const known of words.keys()) {
      if (known.length <= part.length || known.length > MAX_COMPOUND_LENGTH || !known.includes(part)) continue;
      if (part.length > shortest || known.startsWith(part) || known.endsWith(part)) found.push(known);
    }
    found.sort((a, b) => a.length - b.length);
    return found.slice(0, MAX_LONGER_WORDS).flatMap((known) => words.get(known)?.stem ?? []);
  }

  /** The stems of the words that this one starts or ends with. */
  function shorterThan(word: string, shortest: number): string[] {
    const found: string[] = [];
    for (let length = shortest; length < word.length && word.length <= MAX_COMPOUND_LENGTH; length++) {
      for (const part of [word.slice(0, length), word.slice(-length)]) found.push(words.get(part)?.stem ?? "");
    }
    return found.filter(Boolean);
  }

  return {
    count,
    usesOf: (terms) => [...terms].reduce((sum, term) => sum + (termUses.get(term) ?? 0), 0),
    termsOf: (text) => wordsOf(text).flatMap(termsOfWord),
    expand(word, strict) {
      if (isUnspaced(word)) return expandUnspaced(word, strict);
      // Arabic and Hebrew leave out their vowels, so their words are short.
      const isTerse = /^[\p{sc=Arab}\p{sc=Hebr}]/u.test(word);
      const shortest = (isTerse ? 2 : 3) + (strict ? (isTerse ? 1 : 2) : 0);
      const parts = word.length < shortest ? [] : [...longerThan(word, shortest), ...shorterThan(word, shortest + 1)];
      return new Map([...parts.map((term) => [term, PART_WEIGHT] as const), [stemOf(word), 1]]);
    },
  };
}
