import type { ToolSet } from "@didactyl/core";
import { starterTool } from "../starters/tool.ts";
import { adoptionTools } from "./adopt.ts";
import { authoringTools } from "./author.ts";
import { listTool } from "./list.ts";
import { loadTool } from "./load.ts";
import type { SkillToolOptions } from "./options.ts";
import { reminderTool } from "./reminder.ts";
import { searchTool } from "./search.ts";

/**
 * The tools with which an agent learns, changes and drops skills.
 *
 * @example
 * const { tools, groups } = skillTools({ host, skills: await openSkills(host, { notify }), tools: registry });
 */
export function skillTools(options: SkillToolOptions): ToolSet {
  return {
    tools: [
      ...authoringTools(options),
      reminderTool(options),
      listTool(options),
      loadTool(options),
      searchTool(options),
      ...adoptionTools(options),
      starterTool(options),
    ],
    groups: { skills: "list, edit, find, adopt, remove; your soul; ready-made /digest, /alert, /replies" },
  };
}
