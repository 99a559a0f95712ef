import { policyOf } from "../runs/policy.ts";
import type { Run } from "../runs/schema.ts";

export interface Command {
  /** As typed. */
  word: string;
  /** In lower case. */
  name: string;
  rest: string;
}

/** These are answered at once, beside whatever is running. All others wait their turn. */
export const IMMEDIATE = ["stop", "status", "help", "usage", "jobs", "approve", "deny", "allow"];

/** The two that are typed in a hurry are also read as in "/stop!!!", "/stop, please", "/stop#2" and "/jobs?". */
const HURRIED =
  /^[\s\p{Cf}]*[/／] ?(stop|jobs)(?:[.,:;!?…。，！？]+(?![\p{L}/])|(?=[\s#]|\d+\b(?![-/]|\.\w)|$))(.*)$/isu;
const COMMAND = /^[\s\p{Cf}]*\/([a-z][\w-]{0,63})(?:[.!]?\s*$|(?=[\s{])(.*)$)/isu;

/** A path such as /etc/hosts is not a command. */
export function parseCommand(text: string): Command | undefined {
  const [, word, rest = ""] = HURRIED.exec(text) ?? COMMAND.exec(text) ?? [];
  return word ? { word, name: word.toLowerCase(), rest: rest.trim() } : undefined;
}

export const commandOf = (run: Run): Command | undefined =>
  policyOf(run).isAttended && !run.isLiteral ? parseCommand(run.text) : undefined;
