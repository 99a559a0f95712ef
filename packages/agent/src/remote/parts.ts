// A text that is too long for one frame or event goes in parts, which may arrive in any order.
import QuickLRU from "quick-lru";
import * as z from "zod";
import { newId } from "./protocol.ts";

const MAX_PARTS = 200;
/** Texts of which some parts are still missing. */
const MAX_UNFINISHED = 4;

const partSchema = z.object({
  id: z.string().max(64),
  index: z.int().nonnegative(),
  count: z.int().positive().max(MAX_PARTS),
  text: z.string(),
});
export type Part = z.output<typeof partSchema>;

export function partsOf(text: string, size: number): Part[] {
  const [id, count] = [newId(), Math.ceil(text.length / size)];
  if (count > MAX_PARTS) throw new Error("That is too large to send.");
  return Array.from({ length: count }, (_, index) => ({
    id,
    index,
    count,
    text: text.slice(index * size, (index + 1) * size),
  }));
}

/** Gives a function that takes what may be a part, and returns the text once that is whole. */
export function createJoiner(): (part: unknown) => string | undefined {
  const unfinished = new QuickLRU<string, Map<number, string>>({ maxSize: MAX_UNFINISHED });
  return (given) => {
    const part = partSchema.safeParse(given).data;
    if (!part || part.index >= part.count) return undefined;
    const texts = (unfinished.get(part.id) ?? new Map<number, string>()).set(part.index, part.text);
    unfinished.set(part.id, texts);
    if (texts.size < part.count) return undefined;
    unfinished.delete(part.id);
    return Array.from({ length: part.count }, (_, index) => texts.get(index)).join("");
  };
}
