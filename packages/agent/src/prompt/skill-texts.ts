// What the skills put in a run's system text: the text of those that match, or the way to it.
import type { Template } from "@didactyl/context";
import { estimateTokens } from "@didactyl/core";
import type { Skill } from "@didactyl/skills";

/** With the soul and other skills, a longer one could meet the limit at which a prompt is cut. */
const MAX_CHARACTERS = 150_000;

const templates = new WeakMap<Skill, Template>();

/**
 * A matching skill's text, as the same object each time, so that it is parsed once. If the run can call skill_load,
 * that is named as the way to the skill's files, and to a long text that would take over half of the model's `room`.
 */
export function templatesOf(skill: Skill, canLoad: boolean, room = Number.POSITIVE_INFINITY): Template[] {
  const { d, template: text } = skill;
  const pointer = (what: string): Template => ({
    name: d,
    text: `Call skill_load with d ${JSON.stringify(d)} ${what}.`,
  });
  const mayWait = canLoad && (skill.offered || skill.rest);
  if (mayWait && (text.length > MAX_CHARACTERS || estimateTokens(text) > room / 2))
    return [pointer("before anything else, and follow that skill")];
  const template = templates.get(skill) ?? { name: d, text };
  templates.set(skill, template);
  return canLoad && skill.files ? [template, pointer("to read that skill's files, or to run its scripts")] : [template];
}
