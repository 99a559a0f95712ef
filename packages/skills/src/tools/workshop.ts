import type { Host } from "@didactyl/nostr";
import type { Surroundings, ToolFinder } from "../check.ts";
import type { Skills } from "../library.ts";

/** What the skill tools work with. */
export interface Workshop {
  host: Host;
  skills: Skills;
  tools: ToolFinder;
}

export function surroundingsOf({ host, skills, tools }: Workshop): Surroundings {
  return { tools, adopted: skills.peek().adopted, timezone: host.settings().timezone, now: host.clock.now() };
}
