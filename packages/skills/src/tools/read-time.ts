import type { When } from "./when.ts";

/**
 * A future time as people write it, in `timeZone` unless it names another. The parser is large, and loads on first use.
 *
 * @example
 * const { ms } = await readTime("tomorrow 9am", Date.now(), "Europe/Berlin");
 */
export async function readTime(text: string, nowMs: number, timeZone: string): Promise<When> {
  return (await import("./when.ts")).parseWhen(text, nowMs, timeZone);
}
