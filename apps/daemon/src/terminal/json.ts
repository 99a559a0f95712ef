import { printable } from "./text.ts";

/** Prints a value as JSON, with its strings safe for a terminal. */
export function printJson(value: unknown): void {
  console.log(JSON.stringify(value, (_, inner) => (typeof inner === "string" ? printable(inner) : inner), 2));
}
