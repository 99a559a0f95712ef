import { variablesIn } from "@didactyl/context";
import { SOUL } from "./skill.ts";

/**
 * Those of the adopted skills that can reach a prompt: the soul, each that has a trigger or is offered, and each
 * that one of these includes as `{{NAME}}`.
 *
 * @example
 * const inForce = skillsInUse(agent.skills().filter((skill) => skill.adopted));
 */
export function skillsInUse<Each extends { d: string; content: string; triggers: unknown[]; offered?: boolean }>(
  adopted: Each[],
): Each[] {
  const used = new Set(adopted.filter(({ d, triggers, offered }) => d === SOUL || offered || triggers.length > 0));
  // A set's loop also visits what is added meanwhile.
  for (const { content } of used) {
    if (used.size === adopted.length) break;
    const names = variablesIn(content);
    for (const skill of adopted) if (names.includes(skill.d)) used.add(skill);
  }
  return adopted.filter((skill) => used.has(skill));
}
