import { checkArguments, execute, type Registry } from "@didactyl/core";
import { type Clock, parseJson } from "@didactyl/util";
import * as z from "zod";
import { comparable } from "./page-change.ts";

/** The apps' tools that read a page. They hold the guard against private addresses, and the limits of size and time. */
const FETCH_TOOLS = ["local_http_fetch", "browser_fetch"];
/** How much of a page's text is compared. */
const MAX_CHARACTERS = 500_000;
const MAX_PARTS = 50;

const partSchema = z.object({
  success: z.boolean(),
  text: z.string().optional(),
  next_offset: z.number().optional(),
  error: z.string().optional(),
  note: z.string().optional(),
});

interface Reading {
  registry: Registry;
  run: string;
  clock: Clock;
  redact(text: string): string;
  signal: AbortSignal;
}

/** A page's readable text, in the form in which it is compared. Rejects with the reason if there is none. */
export async function readPage(url: string, { registry, ...reading }: Reading): Promise<string> {
  const tool = FETCH_TOOLS.map((name) => registry.find(name)).find(Boolean);
  if (!tool) throw new Error("This runtime has no tool that reads pages.");
  const execution = { ...reading, labels: [], maxOutputBytes: 4 * MAX_CHARACTERS };
  let text = "";
  let offset: number | undefined;
  for (let parts = 0; parts === 0 || (offset && parts < MAX_PARTS && text.length < MAX_CHARACTERS); parts++) {
    const input = await checkArguments(tool, JSON.stringify({ url, offset }));
    const { content } = await execute(tool, input, { ...execution, once: async (_, produce) => produce() });
    const part = partSchema.parse(parseJson(content));
    if (!part.success || part.text === undefined) throw new Error(part.error ?? part.note ?? "It has no text.");
    text += part.text;
    offset = part.next_offset;
  }
  const lines = comparable(text.slice(0, MAX_CHARACTERS));
  if (!lines) throw new Error("It has no text, unless a script writes it.");
  return lines;
}
