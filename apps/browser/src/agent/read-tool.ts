import type * as z from "zod";
import { callTool } from "./requests.ts";
import type { View } from "./view.ts";

/** Gives a tool's result in the form that `schema` describes. An agent elsewhere may be of another version. */
export async function readTool<Result>(
  agent: View["agent"],
  tool: string,
  input: object,
  schema: z.ZodType<Result>,
): Promise<Result> {
  const result = schema.safeParse(await callTool(agent, tool, input));
  if (!result.success) throw new Error("This page cannot read the agent’s answer. Update them both.");
  return result.data;
}
