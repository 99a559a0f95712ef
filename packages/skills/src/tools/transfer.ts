// A skill with its files, into an agent and out of it. Files are in base64, since a call may travel as JSON.

import { byteLength, DidactylError, decodeText } from "@didactyl/util";
import { base64 } from "@scure/base";
import * as z from "zod";
import { type SkillDraft, skillDraftSchema } from "../draft.ts";
import { MAX_EXTRA_BYTES } from "../skill.ts";
import type { SkillToolOptions } from "./options.ts";
import { type SavedSkill, saveSkill } from "./save.ts";

/** One of a skill's files. Its path has `/` between names, and starts in the skill's folder. */
export interface EncodedFile {
  path: string;
  base64: string;
  executable?: boolean;
}

/** What a skill's folder holds. */
export interface SkillFolder {
  draft: SkillDraft;
  files?: EncodedFile[];
  /** Fields of the front matter that have no effect here, such as `license`. They are kept for an export. */
  extra?: Record<string, unknown>;
}

const folderSchema = z.object({
  draft: skillDraftSchema.extend({ content: z.string() }),
  files: z.array(z.object({ path: z.string(), base64: z.string(), executable: z.boolean().optional() })).default([]),
  extra: z
    .record(z.string(), z.unknown())
    .refine(
      (extra) => byteLength(JSON.stringify(extra)) <= MAX_EXTRA_BYTES,
      `It holds ${MAX_EXTRA_BYTES} bytes at most`,
    )
    .optional(),
});

/**
 * Stores a skill with its files and adopts it, in place of one of that name. It passes no gate, so it is for the admin.
 *
 * @example
 * await importSkill(options, { draft: { d: "letters", description: "For letters.", content: "See tone.md." }, files });
 */
export function importSkill(options: SkillToolOptions, folder: SkillFolder): Promise<SavedSkill> {
  const { data, error } = folderSchema.safeParse(folder);
  if (error) throw new DidactylError("bad_arguments", z.prettifyError(error));
  const files = data.files.map(({ base64: text, ...file }) => ({ ...file, bytes: base64.decode(text) }));
  return saveSkill(options, data.draft, { files, extra: data.extra });
}

/**
 * The files of the skill with this address or name. `redact` takes secrets out of those that are text.
 *
 * @example
 * const files = await exportFiles(options, "letters", (text) => text);
 */
export async function exportFiles(
  { skills }: SkillToolOptions,
  name: string,
  redact: (text: string) => string,
): Promise<EncodedFile[]> {
  const { own, adopted } = await skills.snapshot();
  const skill = [...own, ...adopted].find(({ address, d }) => address === name || d === name);
  if (!skill) throw new DidactylError("no_skill", `There is no skill called ${name}.`);
  const files = skill.files ? await (await skills.files.bundles()).open(skill.files, skill.author) : [];
  return files.map(({ bytes, ...file }) => {
    const text = decodeText(bytes, { keepsMark: true }) ?? "";
    const safe = redact(text);
    return { ...file, base64: base64.encode(safe === text ? bytes : new TextEncoder().encode(safe)) };
  });
}
