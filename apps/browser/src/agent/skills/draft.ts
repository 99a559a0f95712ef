// From a skill to the editor's fields, and back.
import type { Settings, SkillDraft, SkillState } from "@didactyl/agent";
import { checkModelReference } from "@didactyl/agent/settings";
import { SOUL, skillDraftSchema } from "@didactyl/skills";
import { parseTriggers } from "./trigger-fields.tsx";

type Name = "d" | "description" | "content" | "triggers" | "watch" | "tools" | "llm" | "notify" | "visibility";
export type SkillFields = Record<Name, string>;

/** A new skill is a standing instruction. With no trigger it would never be used. */
const EVERY_MESSAGE = [{ trigger: "dm", filter: "" }];

export function fieldsOf(skill: SkillState | undefined): SkillFields {
  return {
    d: skill?.d ?? "",
    description: skill?.description ?? "",
    content: skill?.content ?? "",
    triggers: JSON.stringify(skill?.triggers ?? EVERY_MESSAGE),
    watch: skill?.watch ?? "",
    tools: skill?.tools?.join(", ") ?? "",
    llm: skill?.llm?.join(", ") ?? "",
    notify: skill?.notify ?? "",
    visibility: skill?.private === false ? "public" : "private",
  };
}

export const isSkillName = (d: string): boolean => skillDraftSchema.safeParse({ d }).success;

/** What skill_create takes, or with `only` what skill_edit takes to change just those fields. */
export function draftOf(values: SkillFields, only?: Name[]): SkillDraft {
  const given = (name: Name): string | undefined => (!only || only.includes(name) ? values[name] : undefined);
  const [triggers, visibility] = [given("triggers"), given("visibility")];
  return {
    d: values.d,
    description: given("description"),
    content: given("content"),
    watch: given("watch"),
    tools: given("tools"),
    llm: given("llm"),
    notify: given("notify"),
    triggers: triggers && values.d !== SOUL ? parseTriggers(triggers) : undefined,
    private: visibility ? visibility === "private" : undefined,
  };
}

/** Throws the faults that the agent would put in a model's terms, or would not notice. */
export function checkFields({ d, llm }: SkillFields, settings: Settings): void {
  if (!isSkillName(d)) throw new Error("Give the skill a short name without braces, such as morning-digest.");
  for (const reference of llm.match(/[^\s,]+/g) ?? []) checkModelReference(reference, settings.llm);
}
