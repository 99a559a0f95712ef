import type { TextEncoding } from "@didactyl/util";
import { utf16fromString } from "@exodus/bytes/utf16.js";

/** The largest file that is held whole: to edit it, to search it, or to decode UTF-16. */
export const MAX_TEXT_BYTES = 10_000_000;

export function encode(text: string, encoding: TextEncoding): Uint8Array {
  if (encoding === "utf-8") return new TextEncoder().encode(text);
  return encoding === "utf-16le" ? utf16fromString(text, "uint8-le") : utf16fromString(text, "uint8-be");
}
