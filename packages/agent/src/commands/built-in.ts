// The agent's own slash commands. They are loaded at the first, so that a page opens sooner.
import { type CallingParts, createCalling } from "../tools/calling.ts";
import { createCommands, type RunCommand } from "./commands.ts";
import { settingsCommands } from "./settings-commands.ts";
import { skillsCommand } from "./skills-command.ts";
import { stateCommands } from "./state-commands.ts";

type Parts = Parameters<typeof stateCommands>[0] &
  Parameters<typeof settingsCommands>[0] &
  Parameters<typeof skillsCommand>[0] & { calling: CallingParts };

export function builtInCommands(parts: Parts): RunCommand {
  const commands = { ...stateCommands(parts), ...settingsCommands(parts), ...skillsCommand(parts) };
  return createCommands(commands, parts.calling.toolbox, createCalling(parts.calling).dispatch);
}
