// The Agent Skills standard (agentskills.io/specification) discloses a skill in steps: its name and description are in
// every prompt, its text is loaded when a task calls for it, and its files when the text does. This is the first step.

import { estimateTokens } from "@didactyl/core";
import { startOf } from "@didactyl/util";
import type { Skill } from "./skill.ts";
import type { SkillSnapshot } from "./snapshot.ts";

const MAX_TOKENS = 6000;
const SHARE_OF_WINDOW = 0.1;
/** The standard's limit for a description, and then ever shorter cuts. */
const LENGTHS = [1024, 400, 200, 100];
const HEADING = "Skills: when a task fits one of these, first call skill_load with its name as d, and follow it.";

/** On one line and with no tags, so that it can pass neither for another entry nor for another part of the prompt. */
function plain(text: string, length: number): string {
  const line = startOf(text, 2 * length)
    .replace(/[\s\p{C}]+/gu, " ")
    .replace(/<(?= ?\/? ?[a-z]|[|!])/gi, "‹")
    .trim();
  return line.length > length || text.length > 2 * length ? `${startOf(line, length)}…` : line;
}

const entry = ({ d, description }: Skill, length: number): string =>
  `- ${plain(d, 100)}: ${plain(description, length)}`;

function offerOf(skills: Skill[], budget: number): string {
  for (const length of LENGTHS) {
    const text = [HEADING, ...skills.map((skill) => entry(skill, length))].join("\n");
    if (estimateTokens(text) <= budget) return text;
  }
  const more = (count: number): string =>
    `${count} more are not listed. To find one, call skill_load with a few words about the task as d.`;
  let left = budget - estimateTokens(HEADING + more(skills.length));
  const lines = skills
    .map((skill) => entry(skill, Math.min(...LENGTHS)))
    .filter((line) => {
      left -= estimateTokens(line) + 1;
      return left >= 0;
    });
  return [HEADING, ...lines, ...(lines.length < skills.length ? [more(skills.length - lines.length)] : [])].join("\n");
}

const offers = new WeakMap<SkillSnapshot, { budget: number; text: string }>();

/**
 * The lines that offer skills to a model, or "" if none is offered. They take a tenth of `room` at most, which is the
 * model's window in tokens: descriptions are shortened first, and then the skills that were adopted last are left out.
 *
 * @example
 * const system = [instructions, skillOffer(await skills.snapshot(), 8000)].join("\n\n");
 */
export function skillOffer(snapshot: SkillSnapshot, room = Number.POSITIVE_INFINITY): string {
  const budget = Math.min(MAX_TOKENS, room * SHARE_OF_WINDOW);
  const known = offers.get(snapshot);
  if (known?.budget === budget) return known.text;
  const skills = snapshot.adopted.filter((skill) => skill.offered && snapshot.named.get(skill.d) === skill);
  const text = skills.length > 0 ? offerOf(skills, budget) : "";
  offers.set(snapshot, { budget, text });
  return text;
}
