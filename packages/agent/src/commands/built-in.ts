// The agent's own slash commands. They are loaded at the first, so that a page opens sooner.
import type { Dispatch } from "../tools/dispatch.ts";
import type { Toolbox } from "../tools/toolbox.ts";
import { createCommands, type RunCommand } from "./commands.ts";
import { settingsCommands } from "./settings-commands.ts";
import { skillsCommand } from "./skills-command.ts";
import { stateCommands } from "./state-commands.ts";

type Parts = Parameters<typeof stateCommands>[0] &
  Parameters<typeof settingsCommands>[0] &
  Parameters<typeof skillsCommand>[0] & { toolbox: Toolbox; dispatch: Dispatch };

export function builtInCommands(parts: Parts): RunCommand {
  const commands = { ...stateCommands(parts), ...settingsCommands(parts), ...skillsCommand(parts) };
  return createCommands(commands, parts.toolbox, parts.dispatch);
}
