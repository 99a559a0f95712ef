import { stripVTControlCharacters, styleText } from "node:util";
import { quote } from "shell-quote";
import type { Home } from "../home/home.ts";

/** Text that is safe to show: it cannot steer the terminal or reorder a line, and it holds no nsec. */
export function printable(text: string): string {
  return stripVTControlCharacters(text)
    .replace(/[^\P{Cc}\n\t]|[\u202a-\u202e\u2066-\u2069]/gu, "")
    .replace(/nsec1[a-z0-9]{20,}/gi, "[secret]");
}

export const say = (text: string): void => console.log(printable(text));
/** To stderr, which leaves stdout to what a command produces. */
export const printErr = (text: string): void => console.error(printable(text));

/** Prints a value as JSON, with its strings safe for a terminal. */
export function printJson(value: unknown): void {
  console.log(JSON.stringify(value, (_, inner) => (typeof inner === "string" ? printable(inner) : inner), 2));
}

/** Colours text for stdout, unless that is no terminal or NO_COLOR is set. */
export function paint(style: "bold" | "dim" | "cyan" | "yellow" | "red", text: string): string {
  return process.stdout.isTTY && process.stdout.hasColors() ? styleText(style, text) : text;
}

/** Whether a person is there to answer questions. */
export function inTerminal(): boolean {
  return Boolean(process.stdin.isTTY && process.stdout.isTTY);
}

/** A subcommand, as this user would type it for this home. */
export function commandLine(subcommand: string, { flags }: Home): string {
  const program = process.env.npm_lifecycle_event === "start" ? "npm start --" : "didactyl";
  return `${program} ${subcommand} ${quote(flags)}`.trimEnd();
}
