import { type CallContext, defineTool, type Tool } from "@didactyl/core";
import { type Host, RECORD } from "@didactyl/nostr";
import { DidactylError } from "@didactyl/util";
import * as z from "zod";
import { createOverwriteGuard } from "../shared/overwrite.ts";
import { saveOutcome } from "../shared/save-outcome.ts";
import { declareRead, foreignNotice, isForeign, page } from "../shared/stored-items.ts";
import { nameSchema } from "./names.ts";
import { contentOf, noteOf, wouldDestroy, writeNote } from "./record.ts";
import { type NoteTexts, noteEvents } from "./texts.ts";

/**
 * A record that never exists. Reading it succeeds only if every relay has answered, so the list of notes is complete.
 */
const PROBE = "didactyl/notes";

const MAX_MATCHES = 20;

const nameInput = nameSchema.min(1).describe("Its name, which relays can see");

/** Notes and config records are the same kind of thing, and share one set of names. */
export function noteTools(host: Host, texts: NoteTexts): Tool[] {
  const guard = createOverwriteGuard();

  async function save(input: { d: string; content: unknown }, call: CallContext): Promise<object> {
    const { d } = input;
    const content = typeof input.content === "string" ? input.content : JSON.stringify(input.content);
    const written = await writeNote(host, { d, content, foreign: isForeign(call) }, (destroys) => {
      call.signal.throwIfAborted();
      guard.recheck(input, call, destroys);
    });
    return { d, ...(written.changed && content && foreignNotice(call)), ...saveOutcome(host, written) };
  }

  async function load(d: string, call: CallContext): Promise<object> {
    declareRead(call, []);
    const event = await host.store.read({ kind: RECORD, d });
    const content = event && (await contentOf(host, event));
    if (!event || !content) {
      throw new DidactylError("not_found", `Nothing is stored as "${d}". nostr_note_load without d lists the names.`);
    }
    const note = noteOf(event);
    declareRead(call, [note]);
    return { ...note, content };
  }

  async function list(query: string | undefined, call: CallContext): Promise<object> {
    declareRead(call, []);
    const gaps = await host.store.read({ kind: RECORD, d: PROBE }).then(
      () => ({}),
      () => ({ incomplete: ["A relay has not answered, and may hold more."] }),
    );
    const notes = query ? await texts.find(query) : noteEvents(host).map(noteOf);
    return { ...gaps, total: notes.length, notes: page(call, query ? notes.slice(0, MAX_MATCHES) : notes, gaps) };
  }

  const writer = { reads: [], run: save } satisfies Partial<Tool<Parameters<typeof save>[0]>>;
  const reader = { effect: "none", reads: ["private", "foreign"] } satisfies Partial<Tool>;
  return [
    defineTool<{ d: string; content: string }>({
      ...writer,
      name: "nostr_note_save",
      description: "Keep a private, encrypted note under a name, replacing any of that name. Empty content deletes it.",
      group: "memory",
      input: z.object({ d: nameInput, content: z.string() }),
      async effect(input) {
        const event = await host.store.read({ kind: RECORD, d: input.d }, { mergeLater: true });
        const destroys = await wouldDestroy(host, event, input.content);
        return guard.judge(input, destroys, "What is stored under that name would be lost.");
      },
      describe: ({ content }) => ({
        summary: content ? "replace this private note" : "delete this private note",
        arguments: { d: "Name", content: content ? "New text" : [] },
      }),
    }),
    defineTool({
      ...reader,
      name: "nostr_note_load",
      description: "Read a private note by its name, search the notes by keywords, or list the names.",
      group: "memory",
      input: z.object({ d: nameSchema.optional(), query: z.string().trim().max(1000).optional() }),
      run: ({ d, query }, call) => (d ? load(d, call) : list(query, call)),
    }),
    defineTool({
      ...writer,
      name: "config_store",
      description: "Keep text or JSON as an encrypted config record, replacing any of that name.",
      group: "settings",
      effect: "control",
      input: z.object({ d: nameInput, content: z.union([z.string(), z.looseObject({}), z.array(z.unknown())]) }),
      describe: () => ({
        summary: "store this config record, replacing any of that name",
        arguments: { d: "Name", content: "Content" },
      }),
    }),
    defineTool({
      ...reader,
      name: "config_recall",
      description: "Read a config record.",
      group: "settings",
      input: z.object({ d: nameInput }),
      run: ({ d }, call) => load(d, call),
    }),
  ];
}
