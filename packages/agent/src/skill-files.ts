// Joins the skills to the tool packs that can hold their files, and lets an app bring files in and take them out.
import type { Host } from "@didactyl/nostr";
import type { Skills } from "@didactyl/skills";
import type { Agent } from "./agent.ts";
import type { Uses } from "./services.ts";
import type { Toolbox } from "./tools/toolbox.ts";

interface Parts extends Uses<"redact"> {
  host: Host;
  skills: Skills;
  toolbox: Toolbox;
}

export function connectSkillFiles({ host, skills, toolbox, redact }: Parts): Pick<Agent, "importSkill" | "skillFiles"> {
  skills.files.usePacks(() => toolbox.load().then(() => toolbox.packs));
  const options = { host, skills, tools: toolbox.registry };
  const load = (): Promise<typeof import("@didactyl/skills/tools")> =>
    toolbox.load().then(() => import("@didactyl/skills/tools"));
  return {
    importSkill: async (folder) => (await load()).importSkill(options, folder),
    skillFiles: async (skill) => (await load()).exportFiles(options, skill, redact),
  };
}
