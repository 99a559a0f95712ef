import type { Host } from "@didactyl/nostr";
import type { CheckContext, ToolFinder } from "../check.ts";
import type { Skill } from "../skill.ts";
import type { Skills } from "../skills.ts";

/** What the skill tools work with. */
export interface SkillToolOptions {
  host: Host;
  skills: Skills;
  tools: ToolFinder;
}

/** For the result of a call that sets a trigger. */
export function warningsIfIdle({ isActiveAnywhere }: Host): string[] {
  const warning = "No runtime of this agent is active, so this will not fire until one is. Tell the admin so.";
  return isActiveAnywhere?.() === false ? [warning] : [];
}

/** For the result of a call that puts a skill in force: why its triggers will not fire for now. */
export function warningsAboutTriggers(host: Host, { triggers }: Skill): string[] {
  const watchesFollows = triggers.some((each) => "lists" in each && each.lists?.includes("admin_follows"));
  const noFollows =
    "I know of nobody whom the admin follows. It starts to watch once a relay gives me their follow list.";
  return [
    ...(triggers.some(({ type }) => type !== "dm" && type !== "chain") ? warningsIfIdle(host) : []),
    ...(watchesFollows && host.directory.follows().size === 0 ? [noFollows] : []),
  ];
}

export function checkContextOf({ host, skills, tools }: SkillToolOptions): CheckContext {
  return { tools, adopted: skills.peek().adopted, timezone: host.settings().timezone, now: host.clock.now() };
}
