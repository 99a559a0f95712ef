// Packs add text to the admin's prompt, such as the newest memories. Providers cache a prompt's unchanged start, so
// the system text keeps what the thread began with, and a new line comes with the next message and stays there.
// When the thread is summarised or begun anew, or a pack withdraws a line, all of it is taken afresh.

import type { ToolSet } from "@didactyl/core";
import { messageOf, readRows } from "@didactyl/util";
import * as z from "zod";
import type { Run } from "../runs/schema.ts";
import type { Uses } from "../services.ts";

const PREFIX = "pack-texts/";

const shownSchema = z.object({
  version: z.literal(1),
  /** The id of the thread's first exchange. */
  first: z.string(),
  /** One text for each pack. */
  system: z.array(z.string()),
  added: z.array(z.object({ run: z.string(), pack: z.int(), text: z.string() })),
});
type Shown = z.output<typeof shownSchema>;

export interface PackTexts {
  /** What the packs say now. */
  current(): Promise<string[]>;
  /** Settles what a new run of the admin's is shown. Gives the texts for the system message. */
  settle(run: Run, first: string): Promise<string[]>;
  /** What came with the messages of a conversation, each under the id of its run. */
  addedIn(conversation: string): Shown["added"];
}

export async function openPackTexts({ storage, warn }: Uses<"storage" | "warn">, packs: ToolSet[]): Promise<PackTexts> {
  const threads = new Map(await readRows(storage, PREFIX, shownSchema));
  const sources = (): ToolSet[] => packs.filter((pack) => pack.prompt || pack.recall);

  async function textOf(give: () => Promise<string> | undefined): Promise<string> {
    try {
      return (await give()) ?? "";
    } catch (error) {
      warn("prompt", messageOf(error));
      return "";
    }
  }
  const current = (): Promise<string[]> => Promise.all(sources().map((pack) => textOf(() => pack.prompt?.())));
  const recalled = (message: string): Promise<string[]> =>
    Promise.all(sources().map((pack) => textOf(() => pack.recall?.(message))));
  const textsOf = ({ system, added }: Shown, index: number): string[] => [
    system[index] ?? "",
    ...added.filter(({ pack }) => pack === index).map(({ text }) => text),
  ];

  async function holds(before: Shown, now: string[]): Promise<boolean> {
    const verdicts = sources().map(({ promptHolds }, index) => {
      const text = textsOf(before, index).join("\n");
      return text === now[index] || promptHolds?.(text).catch(() => false);
    });
    return before.system.length === now.length && (await Promise.all(verdicts)).every(Boolean);
  }

  function withNewLines(before: Shown, now: string[], run: string, needsLines = false): Shown {
    const added = now.flatMap((whole, pack) => {
      const known = new Set(textsOf(before, pack).flatMap((text) => text.split("\n")));
      const [title = "", ...lines] = whole.split("\n");
      const fresh = lines.filter((line) => !known.has(line));
      // The first line says what the others are, so it is repeated with them.
      return fresh.length > 0 || (title && !needsLines && !known.has(title))
        ? [{ run, pack, text: [title, ...fresh].join("\n") }]
        : [];
    });
    return added.length > 0 ? { ...before, added: [...before.added, ...added] } : before;
  }

  return {
    current,
    async settle({ id, conversation, text }, first) {
      const [now, shown] = [await current(), threads.get(conversation)];
      const isKept = shown?.first === first && (await holds(shown, now));
      const kept: Shown =
        shown && isKept ? withNewLines(shown, now, id) : { version: 1, first, system: now, added: [] };
      const next = withNewLines(kept, await recalled(text), id, true);
      const isEmpty = !shown && now.length === 0;
      if (next !== shown && !isEmpty) await storage.write({ [PREFIX + conversation]: JSON.stringify(next) });
      threads.set(conversation, next);
      return next.system;
    },
    addedIn: (conversation) => threads.get(conversation)?.added ?? [],
  };
}
