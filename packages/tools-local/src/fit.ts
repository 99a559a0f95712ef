import { byteLength } from "@didactyl/util";

/** Left for a result's other fields. */
const RESERVED_BYTES = 400;
const MIN_BYTES = 64;

/** The longest start of `text`, near enough, that a result can carry as JSON without being cut. */
export function fitResult(text: string, maxOutputBytes: number): string {
  const room = Math.max(MIN_BYTES, maxOutputBytes - RESERVED_BYTES);
  for (let keep = room; ; ) {
    const start = text.slice(0, keep).replace(/[\ud800-\udbff]$/, "");
    const size = byteLength(JSON.stringify(start));
    if (size <= room) return start;
    keep = Math.floor((start.length * room) / size);
  }
}
