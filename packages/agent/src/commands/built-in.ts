// The agent's own slash commands. They are loaded at the first, so that a page opens sooner.
import type { AsAdminOnDemand } from "../as-admin/on-demand.ts";
import type { JobsOnDemand } from "../jobs/on-demand.ts";
import { type CallingParts, createCalling } from "../tools/calling.ts";
import { type Commands, createCommands, type RunCommand } from "./commands.ts";
import { settingsCommands } from "./settings-commands.ts";
import { skillsCommand } from "./skills-command.ts";
import { stateCommands } from "./state-commands.ts";

type Parts = Parameters<typeof stateCommands>[0] &
  Parameters<typeof settingsCommands>[0] &
  Parameters<typeof skillsCommand>[0] & { calling: CallingParts; jobs: JobsOnDemand; asAdmin: AsAdminOnDemand };

export function builtInCommands(parts: Parts): RunCommand {
  const commands: Commands = {
    ...stateCommands(parts),
    jobs: {
      help: "/jobs: what I am doing in the background. /stop NUMBER ends one job",
      run: async (rest, run) => (await parts.jobs.load()).describe(rest, run),
    },
    scheduled: {
      help: "/scheduled [cancel ID]: the posts that I am to publish as you later",
      run: async (rest, run) => (await parts.asAdmin.load()).commands.scheduled(rest, run),
    },
    signer: {
      help: "/signer: connect to your own signer, with which I can post as you, and test it",
      run: async (rest) => (await parts.asAdmin.load()).commands.signer(rest),
    },
    ...settingsCommands(parts),
    ...skillsCommand(parts),
  };
  return createCommands(commands, parts.calling.toolbox, createCalling(parts.calling).dispatch);
}
