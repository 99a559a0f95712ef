import { defineTool, type Tool } from "@didactyl/core";
import { DidactylError, decodeText, encodingOf } from "@didactyl/util";
import * as z from "zod";
import { path } from "./file-path.ts";
import { encode, MAX_TEXT_BYTES } from "./file-text.ts";
import type { Workspace } from "./workspace.ts";

const MAX_LINES_NAMED = 10;

const refusal = (reason: string): DidactylError => new DidactylError("bad_edit", `${reason} Nothing was changed.`);
const withLf = (text: string): string => text.replace(/\r\n?/g, "\n");
const lineAt = (text: string, index: number): number => text.slice(0, index).split("\n").length;
const loosely = (text: string): string => text.normalize("NFKC").toLowerCase().replace(/\s+/g, "");

/** Where the one match begins. The errors quote nothing of the file, so the result needs no label. */
function onlyMatch(text: string, passage: string): number {
  const found: number[] = [];
  for (let at = text.indexOf(passage); at >= 0 && found.length <= MAX_LINES_NAMED; at = text.indexOf(passage, at + 1))
    found.push(at);
  const [first] = found;
  if (first === undefined) {
    const isNear = passage.trim() && loosely(text).includes(loosely(passage));
    const near = isNear ? " One passage differs only in spacing, case or how its letters are encoded." : "";
    throw refusal(`No match: old was not found in the file.${near} Read the file, and copy the passage exactly.`);
  }
  if (found.length === 1) return first;
  const count = found.length > MAX_LINES_NAMED ? `more than ${MAX_LINES_NAMED}` : found.length;
  const lines = [...new Set(found.map((at) => lineAt(text, at)))].join(", ");
  throw refusal(`Several matches: old occurs ${count} times (line ${lines}). Add text around it to make it unique.`);
}

/** The place in `text` that `index` has in `withLf(text)`. */
function placeIn(text: string, index: number): number {
  let place = 0;
  for (let count = 0; count < index; count++) place += text.startsWith("\r\n", place) ? 2 : 1;
  return place;
}

/** Any line ending matches any other, and new lines end as the line does that they are put in. */
function replaced(text: string, passage: string, replacement: string): { text: string; line: number } {
  const [plain, old, fresh] = [withLf(text), withLf(passage), withLf(replacement)];
  const at = onlyMatch(plain, old);
  // What both passages begin and end with is left alone, which keeps mixed line endings as they are.
  const shorter = Math.min(old.length, fresh.length);
  let [head, tail] = [0, 0];
  while (head < shorter && old[head] === fresh[head]) head++;
  while (head + tail < shorter && old.at(-1 - tail) === fresh.at(-1 - tail)) tail++;
  const [start, end] = [placeIn(text, at + head), placeIn(text, at + old.length - tail)];
  const [ending] = /\r\n?|\n/.exec(text.slice(start)) ?? /\r\n?|\n/.exec(text) ?? /\r\n?/.exec(replacement) ?? ["\n"];
  const middle = fresh.slice(head, fresh.length - tail).replaceAll("\n", ending);
  return { text: text.slice(0, start) + middle + text.slice(end), line: lineAt(plain, at) };
}

async function readWhole(workspace: Workspace, path: string): Promise<{ bytes: Uint8Array; foreign: boolean }> {
  const file = await workspace.open(path);
  if (file.kind === "folder") throw refusal("That is a folder. Name a file.");
  try {
    if (file.size > MAX_TEXT_BYTES)
      throw refusal(`The file is over ${MAX_TEXT_BYTES / 1e6} MB, the limit for an edit.`);
    return { bytes: await file.read(0, file.size), foreign: file.foreign };
  } finally {
    await file.close();
  }
}

export function fileEditTool(workspace: Workspace): Tool {
  return defineTool({
    name: "local_file_edit",
    description: "Replace one exact passage of a text file. old must occur just once.",
    input: z.object({ path: path.min(1), old: z.string().min(1), new: z.string() }),
    group: "local",
    effect: () => ({ effect: "control", allowable: true }),
    describe: () => ({ summary: "edit this file", arguments: { path: "File", old: "Replace", new: "With" } }),
    reads: [],
    async run({ path, old, new: replacement }, { labels, signal }) {
      const { bytes, foreign } = await readWhole(workspace, path);
      const before = decodeText(bytes, { keepsMark: true });
      if (before === undefined) throw refusal("This file is binary, or text that is neither UTF-8 nor UTF-16.");
      const { text, line } = replaced(before, old, replacement);
      // The rest of a marked file is as foreign as it was.
      const options = { foreign: foreign || labels.includes("foreign"), signal, replacing: bytes };
      await workspace.write(path, encode(text, encodingOf(bytes)), options);
      return { line };
    },
  });
}
