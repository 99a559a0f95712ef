// `/vouch` takes the foreign mark off a memory, a task or a note. It is a command, so no model can call it. It takes a
// code that only its own list shows, beside the whole text, and that stands for exactly that text. So the admin cannot be
// talked into vouching for something unseen, and a text that is changed meanwhile keeps its mark.

import type { Host } from "@didactyl/nostr";
import { DidactylError } from "@didactyl/util";
import { vouchForNote } from "../notes/record.ts";
import { idOfText, randomId } from "../shared/stored-items.ts";
import { shorten } from "../shared/text.ts";
import type { Kept } from "./commands.ts";
import { visible } from "./listing.ts";

const CODE_LENGTH = 8;
/** A list has as many items as fit in this, and one at least. */
const LIST_CHARACTERS = 3000;

interface Marked {
  code: string;
  kind: "memory" | "task" | "note";
  text: string;
  vouch(): Promise<unknown>;
}

/** Keeps a model from working a code out. */
async function saltOf(host: Host): Promise<string> {
  const storage = host.storage("memory");
  const known = await storage.get("vouch-salt");
  const salt = known ?? randomId() + randomId();
  if (!known) await storage.write({ "vouch-salt": salt });
  return salt;
}

async function allMarked(host: Host, { memory, tasks, notes }: Kept): Promise<Marked[]> {
  const salt = await saltOf(host);
  function marked(kind: Marked["kind"], id: string, text: string, vouch: Marked["vouch"]): Marked {
    return { kind, text, vouch, code: idOfText(JSON.stringify([salt, kind, id, text])).slice(0, CODE_LENGTH) };
  }
  const entries = (await memory.find()).entries.filter(({ foreign }) => foreign);
  const markedTasks = (await tasks.all()).filter(({ foreign }) => foreign);
  return [
    ...entries.map((entry) => marked("memory", entry.id, entry.text, () => memory.vouch(entry))),
    ...markedTasks.map((task) => marked("task", task.id, task.text, () => tasks.vouch(task))),
    ...(await notes.marked()).map(({ d, content }) =>
      marked("note", d, `${d}: ${content}`, () => vouchForNote(host, d, content)),
    ),
  ];
}

function list(items: Marked[]): string {
  let room = LIST_CHARACTERS;
  const lines: string[] = [];
  for (const { code, kind, text } of items) {
    const line = `/vouch ${code} for this ${kind}:\n⚠ ${visible(text)}`;
    room -= line.length;
    if (room < 0 && lines.length > 0) break;
    lines.push(line);
  }
  const more = items.length - lines.length;
  return [
    "These were saved after I had read text by others. If you vouch for one, I trust it as if you had typed it.",
    ...(more > 0 ? [`There are ${more} more, which /vouch WORDS searches.`] : []),
    ...lines,
  ].join("\n\n");
}

/** `rest` is codes, words to search for, or nothing. */
export async function vouchCommand(host: Host, kept: Kept, rest: string): Promise<string> {
  const all = await allMarked(host, kept);
  if (all.length === 0) return "Nothing that I keep is marked foreign.";
  if (!rest) return list(all);
  const codes = [...new Set(rest.toLowerCase().split(/[\s,.]+/))].filter(Boolean);
  if (codes.length === 0 || !codes.every((code) => code.length >= CODE_LENGTH && /^[\da-f]+$/.test(code))) {
    const { createSearch } = await import("@didactyl/core/search");
    const found = await createSearch<Marked & { id: string }>().find(
      all.map((each, at) => ({ ...each, id: String(at) })),
      rest,
    );
    return found.length > 0 ? list(found.map(({ item }) => item)) : "Nothing that is marked foreign matches that.";
  }
  const chosen = codes.map((code) => {
    const [item, other] = all.filter((each) => each.code === code);
    if (item && !other) return item;
    throw new DidactylError("not_found", `Nothing was changed: ${code} is not a current code. /vouch shows the codes.`);
  });
  for (const { vouch } of chosen) await vouch();
  return chosen
    .map(({ kind, text }) => `This ${kind} now counts as your own: ${shorten(visible(text), 100)}`)
    .join("\n");
}
