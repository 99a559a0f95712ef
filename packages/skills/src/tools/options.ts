import type { Host } from "@didactyl/nostr";
import type { CheckContext, ToolFinder } from "../check.ts";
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

export function checkContextOf({ host, skills, tools }: SkillToolOptions): CheckContext {
  return { tools, adopted: skills.peek().adopted, timezone: host.settings().timezone, now: host.clock.now() };
}
