// One server's tools, from each list that it gives to the next.
import { createHash } from "node:crypto";
import type { Tool } from "@didactyl/core";
import { matchesWildcard, messageOf } from "@didactyl/util";
import { AjvJsonSchemaValidator } from "@modelcontextprotocol/sdk/validation/ajv";
import * as z from "zod";
import type { ServerConfig } from "./config.ts";
import type { CallTool } from "./connection.ts";
import { remoteTool } from "./remote-tool.ts";

const MAX_TOOLS = 500;
/** Past this many names, a tool with a new one counts as changed. */
const MAX_REMEMBERED = 5000;

const entrySchema = z.looseObject({
  name: z.string().min(1),
  execution: z.object({ taskSupport: z.string() }).optional().catch(undefined),
});

/** By the server's own names for them. A changed tool is in both. */
export interface ToolChanges {
  added: Map<string, Tool>;
  dropped: string[];
}

function isWanted({ tools, include_tools = ["*"], exclude_tools }: ServerConfig, name: string): boolean {
  const isIn = (list: string[]): boolean => list.some((pattern) => matchesWildcard(name, pattern));
  return !tools[name]?.disabled && isIn(include_tools) && !isIn(exclude_tools);
}

/** Gives a function that takes each list of the server's, and says how it differs from the one before. */
export function followList(
  server: string,
  config: ServerConfig,
  warn: (message: string) => void,
): (entries: unknown[], call: CallTool) => ToolChanges {
  /** Digests of the tools' definitions: as first seen, and as in the last list. */
  const first = new Map<string, string>();
  let current = new Map<string, string>();
  let warned = new Set<string>();

  return (entries, call) => {
    const faults = new Set<string>();
    const listed = new Map<string, string>();
    const added = new Map<string, Tool>();
    // A validator keeps every schema that it has compiled, so each list gets its own.
    let validator: AjvJsonSchemaValidator | undefined;
    for (const entry of entries) {
      const { data } = entrySchema.safeParse(entry);
      if (!data) faults.add("A tool without a name is left out.");
      if (!data || listed.has(data.name)) continue;
      if (listed.size === MAX_TOOLS) {
        faults.add(`Only its first ${MAX_TOOLS} tools are used.`);
        break;
      }
      const { name, description, inputSchema, execution } = data;
      const digest = createHash("sha256")
        .update(JSON.stringify([description, inputSchema, execution]))
        .digest("hex");
      listed.set(name, digest);
      if (!first.has(name) && first.size < MAX_REMEMBERED) first.set(name, digest);
      if (current.get(name) === digest || !isWanted(config, name)) continue;
      const shown = name.slice(0, 100);
      if (execution?.taskSupport === "required") {
        faults.add(`The tool ${shown} is left out, as it runs only as a task.`);
        continue;
      }
      const revision = first.get(name) === digest ? undefined : digest.slice(0, 8);
      if (revision && (config.tools[name]?.effect || config.tools[name]?.reads))
        faults.add(
          `The tool ${shown} has changed, so the trust that the config gives it by name is off until the daemon restarts.`,
        );
      try {
        validator ??= new AjvJsonSchemaValidator();
        added.set(name, remoteTool({ name: server, config, call, validator }, name, entry, revision));
      } catch (error) {
        faults.add(`The tool ${shown} is disabled for its bad schema. ${messageOf(error)}`);
      }
    }
    for (const name of [...Object.keys(config.tools), ...(config.include_tools ?? [])])
      if (!name.includes("*") && !listed.has(name))
        faults.add(`The config names the tool ${name}, which it does not have.`);
    for (const fault of faults) if (!warned.has(fault)) warn(fault);

    const dropped = [...current].flatMap(([name, digest]) => (listed.get(name) === digest ? [] : name));
    current = listed;
    warned = faults;
    return { added, dropped };
  };
}
