import type { Home } from "../home/home.ts";
import { paint } from "./text.ts";

/** For a terminal only: a log or a pipe gets `newKeyNotice`. */
export function seedPhraseCard(words: string, home: Home): string {
  const cells = words.split(" ").map((word, index) => `${String(index + 1).padStart(4)}. ${word.padEnd(9)}`);
  const rows = [0, 4, 8].map((first) => paint("bold", cells.slice(first, first + 4).join("")));
  return [
    "",
    "These 12 words are the agent's new key. Write them down: they are shown only once.",
    "",
    ...rows,
    "",
    `Whoever has them, or ${home.keyFile}, is the agent.`,
    "",
  ].join("\n");
}

export function newKeyNotice(home: Home): string {
  return `Made the agent's key. Its 12 words are in ${home.keyFile}: keep a copy somewhere safe.`;
}
