// What the agent last said to the admin, which is what a bare "yes" answers. It is written together with the words
// themselves, so it holds across a restart.
import { type Changes, type LocalStorage, parseJson } from "@didactyl/util";
import * as z from "zod";
import { ADMIN } from "../runs/schema.ts";

const lastSaidSchema = z.object({
  version: z.literal(1),
  /** For an approval question, its code. */
  code: z.string().optional(),
  /** The model wrote it, so a "yes" may be meant for the model. */
  isModels: z.boolean(),
  hasQuestionMark: z.boolean(),
});

export type LastSaid = z.output<typeof lastSaidSchema>;

/** Where the admin reads of a conversation: in it, if it is a named one of theirs, and otherwise in their own. */
export const placeOf = (conversation: string): string => (conversation.startsWith(`${ADMIN}:`) ? conversation : ADMIN);

const keyOf = (conversation: string): string => `last-said/${placeOf(conversation)}`;

export function lastSaidRow(conversation: string, said: { text: string; code?: string; isModels: boolean }): Changes {
  const { text, code, isModels } = said;
  const row: LastSaid = { version: 1, code, isModels, hasQuestionMark: /[?？؟]/.test(text) };
  return { [keyOf(conversation)]: JSON.stringify(row) };
}

export async function readLastSaid(storage: LocalStorage, conversation: string): Promise<LastSaid | undefined> {
  return lastSaidSchema.safeParse(parseJson((await storage.get(keyOf(conversation))) ?? "")).data;
}

const PROGRESS_KEY = "meta/progress";
const progressSchema = z.object({ version: z.literal(1), run: z.string(), count: z.number(), at: z.number() });

/** The latest run that said it was still at work, how often it has, and when it last did, in milliseconds. */
export type Progress = Omit<z.output<typeof progressSchema>, "version">;

/** An "ok" to a progress message must not pass for a yes to an earlier question. */
export const progressRows = (progress: Progress): Changes => ({
  ...lastSaidRow(ADMIN, { text: "", isModels: false }),
  [PROGRESS_KEY]: JSON.stringify({ version: 1, ...progress }),
});

export async function readProgress(storage: LocalStorage): Promise<Progress | undefined> {
  return progressSchema.safeParse(parseJson((await storage.get(PROGRESS_KEY)) ?? "")).data;
}
