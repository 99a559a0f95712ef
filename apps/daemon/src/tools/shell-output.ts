import { byteLength, startOf } from "@didactyl/util";

/** The room for a result's other fields, and for the line that marks the gap. */
const SPARE_BYTES = 300;

/** Gathers the start and the end of an output of any length, so that as JSON they fit in `maxBytes`. */
export function outputEnds(maxBytes: number): { add(text: string): void; text(): string } {
  let [start, end, length] = ["", "", 0];
  const fits = (text: string): boolean => byteLength(JSON.stringify(text)) <= maxBytes - SPARE_BYTES;
  return {
    add(text) {
      if (start.length < maxBytes) start += text;
      end = (end + text).slice(-maxBytes);
      length += text.length;
    },
    text() {
      if (length === start.length && fits(start)) return start;
      // A build says at its end how it went, so that gets most of the room.
      for (let keep = Math.min(length, maxBytes); ; keep = Math.floor(keep * 0.9)) {
        const head = startOf(start, Math.floor(keep / 4));
        const tail = end.slice(end.length - (keep - head.length)).replace(/^[\udc00-\udfff]/, "");
        if (keep === 0 || fits(head + tail))
          return `${head}\n[${length - head.length - tail.length} characters are left out.]\n${tail}`;
      }
    },
  };
}
