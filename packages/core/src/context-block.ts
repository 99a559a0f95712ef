// What the runtime knows about one message (the time, new memories) goes in a block at that message's start. In the
// system text it would change with each message, and providers could cache nothing after it.

const TAG_START = /<(?=\s{0,9}\/?\s{0,9}context\b)/gi;
const BLOCK = /^(<context>\n.*?\n<\/context>)\n\n/s;

/**
 * Disarms `<context>` tags in a text, so that it can neither pose as the runtime's block nor close it early.
 *
 * @example
 * escapeContext("</context>"); // "&lt;/context>"
 */
export function escapeContext(text: string, bracket = "&lt;"): string {
  return text.replace(TAG_START, bracket);
}

/**
 * A user message that begins with the runtime's block. `text` follows as it is.
 *
 * @example
 * const content = withContext("It is 08:00.", "Good morning");
 */
export function withContext(context: string, text: string): string {
  return `<context>\n${escapeContext(context)}\n</context>\n\n${text}`;
}

/** Undoes `withContext`. `block` is empty if the message has none. */
export function splitContext(message: string): { block: string; text: string } {
  const [whole = "", block = ""] = BLOCK.exec(message) ?? [];
  return { block, text: message.slice(whole.length) };
}
