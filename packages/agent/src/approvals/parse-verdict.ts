import { parseCommand } from "../commands/parse.ts";
import { plainVerdict } from "./plain-words.ts";

const VERDICTS = ["approve", "deny", "allow"] as const;
export type Verdict = (typeof VERDICTS)[number];

/**
 * How an agent reads a text while a question of its is open. `verdict` is undefined for an ordinary message, and `code`
 * is empty unless the text names a question.
 *
 * @example
 * parseVerdict("Yes please"); // { verdict: "approve", code: "" }
 */
export function parseVerdict(text: string): { verdict?: Verdict; code: string } {
  const plain = (words: string): string => words.toLowerCase().replace(/^[\s\p{Cf}"'`“”]+|[\s\p{Cf}"'`“”.,!]+$/gu, "");
  const command = parseCommand(text);
  if (!command) return { verdict: plainVerdict(text), code: "" };
  const verdict = command.rest.length < 20 ? VERDICTS.find((name) => name === command.name) : undefined;
  return { verdict, code: verdict ? plain(command.rest) : "" };
}
