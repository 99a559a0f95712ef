import { byteLength } from "@didactyl/util";

/** The bytes that a value takes up in a JSON list, with its comma. */
export const jsonSize = (value: unknown): number => byteLength(JSON.stringify(value)) + 1;

/** How many of the first items fit in `maxBytes`. */
export function countFitting<Item>(items: Item[], maxBytes: number, sizeOf: (item: Item) => number): number {
  let room = maxBytes;
  for (const [index, item] of items.entries()) {
    room -= sizeOf(item);
    if (room < 0) return index;
  }
  return items.length;
}
