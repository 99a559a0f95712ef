import { DidactylError } from "@didactyl/util";
import type { View } from "./view.ts";

/** The conversation that the agent reports `call` under. */
export const CALLS = "calls";

/** Gives a tool's result, and throws its error. */
export async function callTool(agent: View["agent"], tool: string, input: object = {}): Promise<object> {
  const result = await agent.call(tool, input);
  if (!result.success) throw new DidactylError("tool_failed", result.error ?? `${tool} failed.`);
  return result;
}

/** Runs a slash command outside the conversation, and throws its answer if it failed. */
export async function runCommand(agent: View["agent"], command: string): Promise<void> {
  const { status, text } = await agent.command(command);
  if (status === "failed") throw new DidactylError("command_failed", text);
}
