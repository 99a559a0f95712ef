import type { ToolSet } from "@didactyl/core";
import { adoptionTools } from "./adopt.ts";
import { authoringTools } from "./author.ts";
import { listTool } from "./list.ts";
import { reminderTool } from "./reminder.ts";
import { searchTool } from "./search.ts";
import type { Workshop } from "./workshop.ts";

/** The tools with which an agent learns, changes and drops skills. */
export function skillTools(workshop: Workshop): ToolSet {
  return {
    tools: [
      ...authoringTools(workshop),
      reminderTool(workshop),
      listTool(workshop),
      searchTool(workshop),
      ...adoptionTools(workshop),
    ],
    groups: { skills: "list, edit, find, adopt, remove; your soul" },
  };
}
