// An assistant's slash commands. They are loaded at the first, since a panel may never get one.
import { createCommands, type RunCommand } from "../commands/commands.ts";
import { newThreadCommand } from "../commands/new-thread.ts";
import { type CallingParts, createCalling } from "../tools/calling.ts";

type Parts = Parameters<typeof newThreadCommand>[0] & CallingParts;

export const assistantCommands = (parts: Parts): RunCommand =>
  createCommands(newThreadCommand(parts), parts.toolbox, createCalling(parts).dispatch);
