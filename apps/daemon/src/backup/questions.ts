import { createInterface } from "node:readline";
import { text } from "@clack/prompts";
import { DidactylError } from "@didactyl/util";
import { answer, problemWith } from "../setup/questions.ts";
import { count, printable } from "../terminal/text.ts";
import { looksLikeKey } from "./secret.ts";

const LONGEST_PHRASE = 24;

/** Asks, hidden, until `parse` takes it. A phrase may come a line or a word at a time, as it does when pasted. */
export async function askSecret<Value>(parse: (typed: string) => Value): Promise<Value> {
  // A prompt library would end at the first line break of a pasted phrase and leave the rest to the shell.
  const lines = createInterface({ input: process.stdin, terminal: true, historySize: 0 });
  lines.on("SIGINT", () => lines.close());
  const prompt = (): void => console.log("The agent's seed phrase or nsec (hidden):");
  let typed = "";
  prompt();
  try {
    for await (const line of lines) {
      typed += `${line}\n`;
      const words = typed.match(/\p{L}+/gu)?.length ?? 0;
      // The first half of a longer phrase can pass the checksum, so twelve words are not yet the end.
      if (line.trim() && !looksLikeKey(typed) && words < LONGEST_PHRASE) {
        console.log(`${count(words, "word")}. Go on, or press Enter if that is all.`);
        continue;
      }
      const problem = problemWith(parse)(typed);
      if (!problem) return parse(typed);
      if (typed.trim()) console.log(printable(problem));
      typed = "";
      prompt();
    }
  } finally {
    lines.close();
  }
  throw new DidactylError("cancelled", "Cancelled. Nothing was changed.");
}

export async function askRelays(parse: (typed: string) => string[]): Promise<string[]> {
  const message = "Any one of its relays";
  return parse(await answer(text({ message, placeholder: "wss://relay.example.com", validate: problemWith(parse) })));
}
