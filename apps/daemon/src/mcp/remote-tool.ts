import type { Effect, Label, Tool } from "@didactyl/core";
import { startOf, union } from "@didactyl/util";
import type { AjvJsonSchemaValidator } from "@modelcontextprotocol/sdk/validation/ajv";
import * as z from "zod";
import type { ServerConfig } from "./config.ts";
import type { CallTool } from "./connection.ts";
import { groupName, toolName } from "./names.ts";
import { readResult } from "./result.ts";

const MAX_DESCRIPTION = 1000;
const MAX_SCHEMA = 32_768;

const listedSchema = z.object({
  description: z.string().catch(""),
  inputSchema: z.looseObject({
    type: z.literal("object").optional(),
    properties: z.record(z.string(), z.union([z.boolean(), z.looseObject({})])).default({}),
    required: z.array(z.string()).optional(),
  }),
});

/** Knowing these types lets the agent mend "2" for 2, as it does for its own tools. */
const TYPES = new Map<unknown, z.ZodType>([
  ["string", z.string()],
  ["number", z.number()],
  ["integer", z.number()],
  ["boolean", z.boolean()],
  ["array", z.array(z.unknown())],
  ["object", z.looseObject({})],
]);

const cut = (text: string): string => (text.length > MAX_DESCRIPTION ? `${startOf(text, MAX_DESCRIPTION)}…` : text);

export interface ToolSource {
  name: string;
  config: ServerConfig;
  call: CallTool;
  validator: AjvJsonSchemaValidator;
}

/**
 * Trust comes from the config alone. What that says of one tool was said of the tool as it was, so a changed one keeps
 * only the part that makes the gate stricter.
 */
function trustIn(config: ServerConfig, name: string, isChanged: boolean): { effect: Effect; reads: Label[] } {
  const { effect: general = "control", reads: generalReads = ["foreign", "private"] } = config;
  const { effect = general, reads = generalReads } = config.tools[name] ?? {};
  if (!isChanged) return { effect, reads };
  const strictest = effect === "spend" || general === "spend" ? "spend" : "control";
  return { effect: effect === general ? effect : strictest, reads: union(reads, generalReads) };
}

/**
 * One entry of a server's list as a tool. `revision` tells a changed tool from its other versions. Throws if its schema
 * is malformed or too long.
 */
export function remoteTool(
  { name: server, config, call, validator }: ToolSource,
  name: string,
  entry: unknown,
  revision?: string,
): Tool {
  const listed = listedSchema.safeParse(entry);
  if (!listed.success) throw new Error(z.prettifyError(listed.error));
  const { $schema: _, $id: __, ...schema } = listed.data.inputSchema;
  const json = JSON.stringify(schema, (key, value) =>
    key === "description" && typeof value === "string" ? cut(value) : value,
  );
  if (json.length > MAX_SCHEMA) throw new Error(`Its schema is over ${MAX_SCHEMA} characters long.`);
  const parameters = JSON.parse(json);
  const validate = validator.getValidator(parameters);

  const fields = Object.entries(schema.properties).map(([key, field]) => [
    key,
    ((typeof field === "object" && TYPES.get(field.type)) || z.unknown()).optional(),
  ]);
  const { effect, reads } = trustIn(config, name, revision !== undefined);
  const { timeout_seconds } = { ...config, ...config.tools[name] };
  // An approval holds for the action that was asked about, so a yes to one version does not run another.
  const detail = `The server has changed this tool since the daemon started (version ${revision}).`;
  const tool: Tool<Record<string, unknown>> = {
    name: toolName(server, name),
    group: groupName(server),
    description: cut(listed.data.description) || `A tool of the MCP server ${server}.`,
    // The model is shown a simpler schema than this, so the whole one is checked here.
    input: z.looseObject(Object.fromEntries(fields)).superRefine((input, context) => {
      const { errorMessage } = validate(input);
      if (errorMessage) context.addIssue({ code: "custom", message: errorMessage.slice(0, MAX_DESCRIPTION) });
    }),
    parameters,
    effect: revision && effect !== "none" ? () => ({ effect, detail }) : effect,
    reads,
    timeoutMs: timeout_seconds && timeout_seconds * 1000,
    run: async (input, { signal }) => readResult(await call(name, input, signal)),
  };
  return tool;
}
