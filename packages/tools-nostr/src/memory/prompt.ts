import type { ToolSet } from "@didactyl/core";
import { type Host, isSignerAway } from "@didactyl/nostr";
import { messageOf, within } from "@didactyl/util";
import { shorten } from "../shared/text.ts";
import { entriesIn, type MemoryStore } from "./store.ts";

const BUDGET_CHARACTERS = 1500;
const ENTRY_CHARACTERS = 300;
/**
 * How long a message waits for the memory to be decrypted, which is slow with a remote signer. After that it goes ahead
 * without the memory, and the next message has it.
 */
const MAX_WAIT_MS = 300;
const TITLE = "Your newest memories (memory_recall searches all of them):";

/** Puts the newest entries that are not foreign into the admin's prompt. It reads the local copy and asks no relay. */
export function memoryPrompt(host: Host, memory: MemoryStore): Required<Pick<ToolSet, "prompt" | "promptHolds">> {
  let cached = { versions: "", text: "" };
  let checked = { versions: "", text: "" };

  function skip(error: unknown): [] {
    if (isSignerAway(error)) throw error;
    host.warn("store", messageOf(error));
    return [];
  }

  /** One line for each entry, newest first. */
  async function* lines(): AsyncGenerator<string> {
    const seen = new Set<string>();
    for (const event of memory.local()) {
      for (const entry of entriesIn([await memory.blocksOf(event).catch(skip)])) {
        if (entry.foreign || seen.has(entry.id)) continue;
        seen.add(entry.id);
        const day = entry.date ? `${entry.date.slice(0, 10)}: ` : "";
        yield `- ${day}${shorten(entry.text.replace(/^[-*+]\s/, "").replace(/\s+/g, " "), ENTRY_CHARACTERS)}`;
      }
    }
  }

  async function build(): Promise<string> {
    const shown = [TITLE];
    let room = BUDGET_CHARACTERS - TITLE.length;
    for await (const line of lines()) {
      room -= line.length + 1;
      if (room < 0) break;
      shown.push(line);
    }
    return shown.length > 1 ? shown.join("\n") : "";
  }

  async function isRemembered(text: string): Promise<boolean> {
    const missing = new Set(text.split("\n").filter((line) => line && line !== TITLE));
    for await (const line of lines()) {
      missing.delete(line);
      if (missing.size === 0) break;
    }
    return missing.size === 0;
  }

  return {
    async prompt() {
      const versions = memory.version();
      if (versions === cached.versions) return cached.text;
      const building = build().then(
        (text) => {
          cached = { versions, text };
        },
        (error) => host.warn("store", messageOf(error)),
      );
      await within(host.clock, MAX_WAIT_MS, building);
      return versions === cached.versions ? cached.text : "";
    },
    // An earlier prompt is out of date only if one of its entries was forgotten or changed, not if newer ones came.
    async promptHolds(text) {
      const versions = memory.version();
      if (versions === checked.versions && text === checked.text) return true;
      const holds = (await within(host.clock, MAX_WAIT_MS, isRemembered(text))) ?? false;
      if (holds) checked = { versions, text };
      return holds;
    },
  };
}
