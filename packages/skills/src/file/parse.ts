import { byteLength, isFields, union } from "@didactyl/util";
import * as z from "zod";
import { type SkillDraft, skillDraftSchema } from "../draft.ts";
import { MAX_EXTRA_BYTES, MAX_TEXT_BYTES, SOUL } from "../skill.ts";
import { typeName } from "../trigger.ts";
import { badFile, type FrontMatter, splitFrontMatter } from "./front-matter.ts";

export interface SkillFile {
  /** What skill_create takes. */
  draft: SkillDraft & { content: string };
  /** From `allowed-tools`, which is written for other runtimes, and grants nothing here. */
  allowedTools: string[];
  /** The fields that have no effect here, such as `license` and `metadata`, to be kept with the skill. */
  extra: Record<string, unknown>;
  /** What was ignored or assumed, for the person who imports it. */
  notes: string[];
}

const fileSchema = skillDraftSchema.omit({ content: true }).extend({
  private: z.stringbool({ error: "use true or false" }).optional(),
});
const SYNONYMS = new Map([
  ["name", "d"],
  ["tags", "topics"],
]);
/** The standard's own fields (agentskills.io/specification), of which nothing need be said. */
const STANDARD = ["license", "compatibility", "metadata", "allowed_tools", "disable_model_invocation"];

const fieldName = (key: string): string => key.toLowerCase().replace(/-/g, "_");

/** Other runtimes put phrases, commands or events of their own in `trigger`. With a `filter`, it is meant for us. */
function isOurs(pair: unknown): boolean {
  if (!isFields(pair) || typeof pair.trigger !== "string") return false;
  return Boolean(pair.filter) || ["dm", "webhook", "none"].includes(typeName(pair.trigger));
}

/** Names that other runtimes use too, with what they must hold to be ours in a skill that has no trigger of ours. */
const SHARED_NAMES: Record<string, z.ZodType> = {
  tools: fileSchema.shape.tools,
  llm: fileSchema.shape.llm,
  topics: fileSchema.shape.topics,
  notify: z.string().regex(/^(admin|none)$/i),
  watch: z.never(),
};

/** Sorts the front matter into the draft's fields and the rest. */
function sortFields({ typed, written }: FrontMatter): Record<"given" | "extra", Record<string, unknown>> {
  const named = Object.fromEntries(Object.entries(written).map(([key, value]) => [fieldName(key), value]));
  const ours = { trigger: isOurs(named), triggers: Array.isArray(named.triggers) && named.triggers.some(isOurs) };
  function isForeign(field: string, value: unknown): boolean {
    if (!Object.hasOwn(fileSchema.shape, field)) return true;
    if (field === "trigger" || field === "triggers") return !ours[field];
    return !ours.trigger && !ours.triggers && SHARED_NAMES[field]?.safeParse(value).success === false;
  }
  const given: Record<string, unknown> = {};
  const extra: [string, unknown][] = [];
  for (const [key, value] of Object.entries(written)) {
    const synonym = SYNONYMS.get(fieldName(key));
    const field = synonym && !(synonym in named) ? synonym : fieldName(key);
    // A filter is JSON, in which a number is not a text.
    const isJson = field === "triggers" || (field === "filter" && typeof value === "object");
    if (typed[key] === null) continue;
    if (isForeign(field, value)) extra.push([key, typed[key]]);
    else given[field] = isJson ? typed[key] : value;
  }
  return { given, extra: Object.fromEntries(extra) };
}

/** As much of `extra` as there is room for, and what to say of it. */
function keptOf(all: Record<string, unknown>): Pick<SkillFile, "extra" | "notes"> {
  let extra: Record<string, unknown> = {};
  const tooLong: string[] = [];
  for (const [key, value] of Object.entries(all)) {
    const more = { ...extra, [key]: value };
    if (byteLength(JSON.stringify(more)) <= MAX_EXTRA_BYTES) extra = more;
    else tooLong.push(key);
  }
  const idle = Object.keys(extra).filter((key) => !STANDARD.includes(fieldName(key)));
  const notes = [
    ...(idle.length > 0 ? [`These fields are for other runtimes, and have no effect here: ${idle.join(", ")}.`] : []),
    ...(tooLong.length > 0 ? [`These fields were left out, as they are too long: ${tooLong.join(", ")}.`] : []),
  ];
  return { extra, notes };
}

/**
 * Reads Markdown with optional YAML front matter, SKILL.md included. `name` is for a file that names no skill.
 * Whether the triggers and tools would work is left to skill_create.
 *
 * @example
 * const { draft, notes } = parseSkillFile(await readFile("digest.md", "utf8"), "digest");
 */
export function parseSkillFile(text: string, name: string): SkillFile {
  if (text.length > 2 * MAX_TEXT_BYTES) throw badFile(`A skill's text holds ${MAX_TEXT_BYTES} bytes at most.`);
  if (text.includes("\0")) throw badFile("This is not text. Save it as Markdown, with the encoding UTF-8.");
  const parts = splitFrontMatter(text.replace(/^\ufeff/, "").replace(/\r\n?/g, "\n"));
  const content = parts.body.replace(/^\s*\n/, "").trimEnd();
  if (!content) throw badFile("It holds no instructions. Write them below the front matter.");

  const sorted = sortFields(parts);
  const result = fileSchema.safeParse({ d: name, ...sorted.given });
  if (!result.success) {
    const faults = result.error.issues.map(
      ({ path, message }) => `${path.join(".").replace(/^d$/, "name")}: ${message}`,
    );
    throw badFile(`In the front matter, ${faults.join("; ")}.`);
  }

  const { extra, notes } = keptOf(sorted.extra);
  const other = (field: string): unknown => Object.entries(sorted.extra).find(([key]) => fieldName(key) === field)?.[1];
  const draft = { ...result.data, content };
  if (draft.description) draft.description = draft.description.trim();
  if (draft.triggers && (draft.trigger || draft.filter)) throw badFile("Give either trigger and filter, or triggers.");
  if (typeName(String(other("trigger"))) === "cron")
    notes.push("To run on a schedule, it needs a line such as filter: 0 8 * * *");
  const isOffered = draft.description && String(other("disable_model_invocation")) !== "true";
  if (!draft.trigger && !draft.triggers && !draft.filter && draft.d !== SOUL && !isOffered) {
    Object.assign(draft, { trigger: "dm", filter: { from: "admin", prefix: `${draft.d}:` } });
    notes.push(
      `It names no trigger, so it applies to messages that begin with "${draft.d}:". "trigger: dm" means all.`,
    );
  }
  const listed = [other("allowed_tools") ?? []].flat().join(" ");
  if (listed) notes.push("Its allowed-tools grant nothing here. Each call passes the gate as usual.");
  return { draft, extra, notes, allowedTools: union(listed.match(/[^\s,()]+(\([^()]*\))?/g) ?? []) };
}
