// An assistant's slash commands. They are loaded at the first, since a panel may never get one.
import { createCommands, type RunCommand } from "../commands/commands.ts";
import { newThreadCommand } from "../commands/new-thread.ts";
import type { Dispatch } from "../tools/dispatch.ts";
import type { Toolbox } from "../tools/toolbox.ts";

type Parts = Parameters<typeof newThreadCommand>[0] & { toolbox: Toolbox; dispatch: Dispatch };

export const assistantCommands = (parts: Parts): RunCommand =>
  createCommands(newThreadCommand(parts), parts.toolbox, parts.dispatch);
