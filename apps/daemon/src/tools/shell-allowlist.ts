import { DidactylError } from "@didactyl/util";
import { parse } from "shell-quote";
import type { Argv } from "./shell-process.ts";

// shell-quote drops an unclosed quote and reads a line break as a space, either of which changes the command.
const ONE_CLOSED_LINE = /^(?:[^'"\\\n]|\\[^\n]|'[^']*'|"(?:[^"\\]|\\[\s\S])*")*$/;

function refuse(reason: string): never {
  throw new DidactylError("command_refused", reason);
}

function needsShell(syntax: string): never {
  refuse(
    `No shell is used, so ${syntax} does not work. Run one program per call, and put literal text in single quotes.`,
  );
}

function split(command: string): string[] {
  if (!ONE_CLOSED_LINE.test(command)) refuse("Give one command on one line, with every quote closed.");
  return parse(command, (name) => (name ? needsShell(`$${name}`) : "$")).map((word) => {
    if (typeof word === "string") return word;
    if ("comment" in word) return needsShell("#");
    return word.op === "glob" ? word.pattern : needsShell(word.op);
  });
}

/** Splits a command into arguments, if it begins with all the words of an entry such as `ls` or `git status`. */
export function allowedArguments(command: string, allowlist: string[]): Argv {
  const words = split(command.trim());
  const [program, ...args] = words;
  const begins = (entry: string): boolean =>
    entry
      .trim()
      .split(/\s+/)
      .every((word, index) => word === words[index]);
  if (!program || !allowlist.some(begins)) {
    refuse(`That command is not on the allowlist. Begin with one of: ${allowlist.join(", ")}.`);
  }
  return [program, ...args];
}
