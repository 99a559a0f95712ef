// A whole file as text, and back. Windows programs save "Unicode" as UTF-16, with a byte order mark.
import { utf16fromString } from "@exodus/bytes/utf16.js";

/** The largest file that is held whole: to edit it, to search it, or to decode UTF-16. */
export const MAX_TEXT_BYTES = 10_000_000;

export type Encoding = "utf-8" | "utf-16le" | "utf-16be";

export function encodingOf([first, second]: Uint8Array): Encoding {
  if (first === 0xff && second === 0xfe) return "utf-16le";
  return first === 0xfe && second === 0xff ? "utf-16be" : "utf-8";
}

/** Keeps a byte order mark, so that `encode` gives the same bytes back. Undefined if the bytes are not text. */
export function decode(bytes: Uint8Array): string | undefined {
  try {
    const text = new TextDecoder(encodingOf(bytes), { fatal: true, ignoreBOM: true }).decode(bytes);
    return text.includes("\0") ? undefined : text;
  } catch {
    return undefined;
  }
}

export function encode(text: string, encoding: Encoding): Uint8Array {
  if (encoding === "utf-8") return new TextEncoder().encode(text);
  return encoding === "utf-16le" ? utf16fromString(text, "uint8-le") : utf16fromString(text, "uint8-be");
}
