import { isFields, parseJson } from "@didactyl/util";
import * as z from "zod";
import { CONTINUED, TEXT_TAG } from "./bundles/reference.ts";
import { jsonBodyOf, PRIVATE_SKILL, PUBLIC_SKILL, parseSkill, type Skill, type SkillBody, UNLISTED } from "./skill.ts";
import { storedFilter } from "./subscription-filter.ts";
import { triggerPairs, typeName } from "./trigger.ts";

const filterSchema = z.union([z.string(), z.record(z.string(), z.unknown())]);
const namesSchema = z.union([z.string(), z.array(z.string())]);
const numberSchema = z.union([z.number(), z.string()]);

/** A skill as a person or a model writes it. In an edit, what is left out stays, and "" removes a field. */
export const skillDraftSchema = z.object({
  d: z
    .string()
    .trim()
    .regex(/^[^\p{C}{}]{1,100}$/u, "use a short name such as morning-digest"),
  content: z.string().optional(),
  description: z.string().optional(),
  trigger: z.string().optional(),
  filter: filterSchema.optional(),
  /** In place of `trigger` and `filter`, for several. */
  triggers: z.array(z.object({ trigger: z.string(), filter: filterSchema.optional() })).optional(),
  tools: namesSchema.optional(),
  llm: namesSchema.optional(),
  notify: z.string().optional(),
  timezone: z.string().optional(),
  watch: z.string().optional(),
  max_tokens: numberSchema.optional(),
  temperature: numberSchema.optional(),
  seed: numberSchema.optional(),
  topics: namesSchema.optional(),
  private: z.boolean().optional(),
});

export type SkillDraft = z.output<typeof skillDraftSchema>;

/** The draft's fields that say how a skill runs. Each is stored as one tag of the same name. */
export const SETTING_TAGS = [
  "tools",
  "llm",
  "notify",
  "timezone",
  "watch",
  "max_tokens",
  "temperature",
  "seed",
] as const;

/** The keys that "me" and "admin" stand for in a filter. */
export interface KeyAliases {
  me: string;
  admin: string | undefined;
}

/** A trigger's filter as it is stored. */
function filterText(type: string, filter: z.output<typeof filterSchema> | undefined, keys: KeyAliases): string {
  if (type === "dm" && typeof filter === "string" && /^(admin|wot|peer)$/.test(filter))
    return JSON.stringify({ from: filter });
  const json = typeof filter === "string" ? parseJson(filter) : filter;
  if (!isFields(json))
    return typeof filter === "string" && filter.trim() ? filter.trim() : type === "dm" ? '{"from":"admin"}' : "";
  return JSON.stringify(type === "nostr-subscription" ? storedFilter(json, keys) : json);
}

function triggerTags(draft: SkillDraft, before: string[][], keys: KeyAliases): string[][] | undefined {
  if (draft.triggers === undefined && draft.trigger === undefined && draft.filter === undefined) return undefined;
  const [first, ...others] = triggerPairs(before);
  if (!draft.triggers && others.length > 0)
    throw new Error("This skill has several triggers. Give them all, as triggers.");
  const type = draft.trigger ?? first?.[0];
  if (!draft.triggers && type === undefined) throw new Error("A filter needs a trigger.");
  const filter = draft.filter ?? (first && typeName(type ?? "") === typeName(first[0]) ? first[1] : undefined);
  return (draft.triggers ?? (type && typeName(type) !== "none" ? [{ trigger: type, filter }] : [])).flatMap((each) => {
    const text = filterText(typeName(each.trigger), each.filter, keys);
    return [["trigger", typeName(each.trigger)], ...(text ? [["filter", text]] : [])];
  });
}

/** `before` with the draft's fields. Unknown tags stay, and so does a JSON body's form. */
export function applyDraft(before: SkillBody | undefined, draft: SkillDraft, keys: KeyAliases): SkillBody {
  let tags = before?.tags ?? [];
  const replace = (names: string[], added: string[][]): void => {
    tags = [...tags.filter(([name = ""]) => !names.includes(name)), ...added];
  };
  for (const name of ["description", ...SETTING_TAGS] as const) {
    const text = [draft[name]].flat().join(",").trim();
    // An empty list is a grant of nothing, which differs from no grant.
    const isSet = text || (name === "tools" && Array.isArray(draft.tools));
    if (draft[name] !== undefined) replace([name], isSet ? [[name, text]] : []);
  }
  const topics = [draft.topics ?? []].flat().flatMap((text) => text.toLowerCase().split(/[\s,#]+/));
  const topicTags = topics.filter(Boolean).map((topic) => ["t", topic]);
  if (draft.topics !== undefined) replace(["t"], topicTags);
  const triggers = triggerTags(draft, tags, keys);
  if (triggers) replace(["trigger", "filter", UNLISTED], triggers);
  if (typeName(draft.trigger ?? "") === "none" && tags.some(([name]) => name === "description"))
    replace([UNLISTED], [[UNLISTED]]);
  if (draft.content?.endsWith(CONTINUED) === false) replace([TEXT_TAG], []);

  const json = jsonBodyOf(before?.content ?? "");
  const content = json
    ? JSON.stringify({
        ...json,
        description: draft.description ?? json.description,
        template: draft.content ?? json.template,
      })
    : (draft.content ?? before?.content ?? "");
  return { content, tags };
}

/**
 * The skill that a draft would make of `before`, without storing it.
 *
 * @example
 * const draft = { d: "digest", content: "Sum up the news.", trigger: "cron", filter: "0 8 * * *" };
 * const skill = draftSkill(draft, { me: agentPubkey, admin: adminPubkey });
 */
export function draftSkill(draft: SkillDraft, keys: KeyAliases, before?: Skill): Skill {
  const kind = (draft.private ?? before?.private ?? true) ? PRIVATE_SKILL : PUBLIC_SKILL;
  const skill = parseSkill({ kind, author: keys.me, d: draft.d }, "", applyDraft(before?.body, draft, keys));
  return before?.rest && draft.content === undefined ? { ...skill, template: before.template } : skill;
}
