const encoder = new TextEncoder();

/**
 * In UTF-8.
 *
 * @example
 * byteLength("é"); // 2
 */
export function byteLength(text: string): number {
  return encoder.encode(text).length;
}

/**
 * The first `length` code units of a text, or one fewer where that would leave half a character.
 *
 * @example
 * startOf("a😀", 2); // "a"
 */
export function startOf(text: string, length: number): string {
  return text.slice(0, length).replace(/[\ud800-\udbff]$/, "");
}

/**
 * Makes text from outside safe for a log or an error message: 160 characters at most, and no control characters.
 *
 * @example
 * oneLine("rate\nlimited"); // "rate limited"
 */
export function oneLine(text: unknown): string {
  const start = String(text).slice(0, 160);
  return start.replace(/\p{C}+/gu, " ");
}
