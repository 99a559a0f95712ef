import { messageOf } from "@didactyl/core";
import { type Host, isSignerAway, within } from "@didactyl/nostr";
import { shorten } from "../shared/text.ts";
import { entriesIn, type Shelf } from "./shelf.ts";

const BUDGET_CHARACTERS = 1500;
const ENTRY_CHARACTERS = 300;
/** A remote signer decrypts by way of a relay. The message goes ahead without it, and the next one has the text. */
const PATIENCE_MS = 300;
const TITLE = "Your newest memories (memory_recall searches all of them):";

/** The newest entries that are not foreign, from the mirror alone. */
export function memoryPrompt(host: Host, shelf: Shelf): () => Promise<string> {
  let cached = { versions: "", text: "" };

  function skip(error: unknown): [] {
    if (isSignerAway(error)) throw error;
    host.warn("store", messageOf(error));
    return [];
  }

  async function build(): Promise<string> {
    const lines = new Map<string, string>();
    let room = BUDGET_CHARACTERS - TITLE.length;
    const text = (): string => (lines.size > 0 ? [TITLE, ...lines.values()].join("\n") : "");
    for (const event of shelf.held()) {
      for (const entry of entriesIn([await shelf.open(event).catch(skip)])) {
        if (entry.foreign || lines.has(entry.id)) continue;
        const day = entry.date ? `${entry.date.slice(0, 10)}: ` : "";
        const line = `- ${day}${shorten(entry.text.replace(/^[-*+]\s/, "").replace(/\s+/g, " "), ENTRY_CHARACTERS)}`;
        room -= line.length + 1;
        if (room < 0) return text();
        lines.set(entry.id, line);
      }
    }
    return text();
  }

  return async () => {
    const versions = shelf
      .held()
      .map(({ id }) => id)
      .join();
    if (versions === cached.versions) return cached.text;
    const building = build().then(
      (text) => {
        cached = { versions, text };
      },
      (error) => host.warn("store", messageOf(error)),
    );
    await within(host.clock, PATIENCE_MS, building);
    return versions === cached.versions ? cached.text : "";
  };
}
