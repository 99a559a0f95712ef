import { byteLength, startOf } from "@didactyl/util";

/** Left for a result's other fields. */
export const RESERVED_BYTES = 400;
const MIN_BYTES = 64;

/** Cuts `text` so that, written as JSON, it fits in a tool result of `maxOutputBytes`. */
export function fitResult(text: string, maxOutputBytes: number): string {
  const room = Math.max(MIN_BYTES, maxOutputBytes - RESERVED_BYTES);
  for (let keep = room; ; ) {
    const start = startOf(text, keep);
    const size = byteLength(JSON.stringify(start));
    if (size <= room) return start;
    keep = Math.floor((start.length * room) / size);
  }
}
