// The agent's own slash commands. They are loaded at the first, so that a page opens sooner.
import type { JobsOnDemand } from "../jobs/on-demand.ts";
import { type CallingParts, createCalling } from "../tools/calling.ts";
import { type Commands, createCommands, type RunCommand } from "./commands.ts";
import { settingsCommands } from "./settings-commands.ts";
import { skillsCommand } from "./skills-command.ts";
import { stateCommands } from "./state-commands.ts";

type Parts = Parameters<typeof stateCommands>[0] &
  Parameters<typeof settingsCommands>[0] &
  Parameters<typeof skillsCommand>[0] & { calling: CallingParts; jobs: JobsOnDemand };

export function builtInCommands(parts: Parts): RunCommand {
  const commands: Commands = {
    ...stateCommands(parts),
    jobs: {
      help: "/jobs: what I am doing in the background. /stop NUMBER ends one job",
      run: async (rest, run) => (await parts.jobs.load()).describe(rest, run),
    },
    ...settingsCommands(parts),
    ...skillsCommand(parts),
  };
  return createCommands(commands, parts.calling.toolbox, createCalling(parts.calling).dispatch);
}
