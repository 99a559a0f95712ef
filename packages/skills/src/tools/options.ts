import type { Host } from "@didactyl/nostr";
import type { CheckContext, ToolFinder } from "../check.ts";
import type { Skills } from "../skills.ts";

/** What the skill tools work with. */
export interface SkillToolOptions {
  host: Host;
  skills: Skills;
  tools: ToolFinder;
}

export function checkContextOf({ host, skills, tools }: SkillToolOptions): CheckContext {
  return { tools, adopted: skills.peek().adopted, timezone: host.settings().timezone, now: host.clock.now() };
}
