import { union } from "@didactyl/util";
import * as z from "zod";
import { type SkillDraft, skillDraftSchema } from "../draft.ts";
import { MAX_SKILL_BYTES, SOUL } from "../skill.ts";
import { badFile, splitFrontMatter } from "./front-matter.ts";

export interface SkillFile {
  /** What skill_create takes. */
  draft: SkillDraft & { content: string };
  /** From `allowed-tools`, which is written for other runtimes. Grant those of them that exist here. */
  allowedTools: string[];
  /** What was ignored or assumed, for the person who imports it. */
  notes: string[];
}

const fileSchema = skillDraftSchema.omit({ content: true }).extend({
  private: z.stringbool({ error: "use true or false" }).optional(),
  allowed_tools: z.union([z.string(), z.array(z.string())]).optional(),
});
const SYNONYMS = new Map([
  ["name", "d"],
  ["tags", "topics"],
]);

/**
 * Reads Markdown with optional YAML front matter, SKILL.md included. `name` is for a file that names no skill.
 * Whether the triggers and tools would work is left to skill_create.
 *
 * @example
 * const { draft, notes } = parseSkillFile(await readFile("digest.md", "utf8"), "digest");
 */
export function parseSkillFile(text: string, name: string): SkillFile {
  if (text.length > 2 * MAX_SKILL_BYTES) throw badFile(`A skill holds ${MAX_SKILL_BYTES} bytes at most.`);
  if (text.includes("\0")) throw badFile("This is not text. Save it as Markdown, with the encoding UTF-8.");
  const { typed, written, body } = splitFrontMatter(text.replace(/^\ufeff/, "").replace(/\r\n?/g, "\n"));
  const content = body.replace(/^\s*\n/, "").trimEnd();
  if (!content) throw badFile("It holds no instructions. Write them below the front matter.");

  const given: Record<string, unknown> = { d: name };
  const ignored: string[] = [];
  for (const [key, value] of Object.entries(written)) {
    const synonym = SYNONYMS.get(key);
    const field = synonym && !(synonym in written) ? synonym : key;
    // A filter is JSON, in which a number is not a text.
    const isJson = field === "triggers" || (field === "filter" && typeof value === "object");
    if (!Object.hasOwn(fileSchema.shape, field)) ignored.push(key);
    else if (typed[key] !== null) given[field] = isJson ? typed[key] : value;
  }
  const result = fileSchema.safeParse(given);
  if (!result.success) {
    const faults = result.error.issues.map(
      ({ path, message }) => `${path.join(".").replace(/^d$/, "name")}: ${message}`,
    );
    throw badFile(`In the front matter, ${faults.join("; ")}.`);
  }

  const { allowed_tools, ...fields } = result.data;
  const notes = ignored.length > 0 ? [`These fields mean nothing here, and were left out: ${ignored.join(", ")}.`] : [];
  const draft = { ...fields, content };
  if (draft.description) draft.description = draft.description.trim();
  if (draft.triggers && (draft.trigger || draft.filter)) throw badFile("Give either trigger and filter, or triggers.");
  if (!draft.trigger && !draft.triggers && !draft.filter && draft.d !== SOUL) {
    Object.assign(draft, { trigger: "dm", filter: { from: "admin", prefix: `${draft.d}:` } });
    notes.push(
      `It names no trigger, so it applies to messages that begin with "${draft.d}:". "trigger: dm" means all.`,
    );
  }
  const listed = [allowed_tools ?? []].flat().join(" ");
  return { draft, notes, allowedTools: union(listed.match(/[^\s,()]+(\([^()]*\))?/g) ?? []) };
}
