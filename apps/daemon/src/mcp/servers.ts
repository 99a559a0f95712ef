import type { Tool, ToolSet } from "@didactyl/core";
import { messageOf, systemClock, within } from "@didactyl/util";
import * as z from "zod";
import type { Log } from "../log.ts";
import type { ServerConfig } from "./config.ts";
import { openConnection } from "./connection.ts";
import { mayBeAlias } from "./names.ts";
import { remoteTool, type ToolSource } from "./remote-tool.ts";

const START_WAIT_MS = 3000;
const MAX_TOOLS = 500;
const namedSchema = z.object({ name: z.string().min(1) });

/**
 * The tools of the configured servers, each named SERVER__TOOL. A tool's own name becomes an alias if it is free, so
 * this must be the last pack: the built-in tools have to take their names first.
 */
export async function serverTools(servers: [string, ServerConfig][], folder: string, log: Log): Promise<ToolSet> {
  const names = servers.map(([name]) => name).join(", ");
  log.warn(
    "mcp",
    `MCP servers (${names}) are outside the promise that no tool can read the agent's key: one that runs on this machine can read whatever this user can.`,
  );
  /** How many servers have a tool of each name. */
  const offers = new Map<string, number>();
  const waiting: { ownName: string; tool: Tool }[] = [];
  let add: ((tools: Tool[]) => void) | undefined;

  function register(): void {
    if (!add) return;
    for (const { ownName, tool } of waiting.splice(0)) {
      const aliases = offers.get(ownName) === 1 && mayBeAlias(ownName) ? [ownName] : [];
      try {
        add([{ ...tool, aliases }]);
      } catch {
        // Another tool has that name, so this one goes without the alias.
        try {
          add([tool]);
        } catch (error) {
          log.warn("mcp", messageOf(error));
        }
      }
    }
  }

  function addListed(source: ToolSource, known: Set<string>, entries: unknown[]): void {
    const { name: server, config } = source;
    const warn = (message: string): void => log.warn("mcp", `MCP server ${server}: ${message}`);
    for (const entry of entries) {
      const ownName = namedSchema.safeParse(entry).data?.name;
      if (ownName === undefined) warn("A tool without a name is left out.");
      if (ownName === undefined || known.has(ownName)) continue;
      if (known.size === MAX_TOOLS) {
        warn(`Only its first ${MAX_TOOLS} tools are used.`);
        break;
      }
      known.add(ownName);
      if (config.tools[ownName]?.disabled) continue;
      try {
        waiting.push({ ownName, tool: remoteTool(source, ownName, entry) });
        offers.set(ownName, (offers.get(ownName) ?? 0) + 1);
      } catch (error) {
        warn(`The tool ${ownName.slice(0, 100)} is disabled for its bad schema. ${messageOf(error)}`);
      }
    }
    for (const ownName of Object.keys(config.tools).filter((each) => !known.has(each)))
      warn(`The config names the tool ${ownName}, which it does not have.`);
    register();
    log.info("mcp", `${server} is connected and lists ${entries.length} tools.`, { server });
  }

  const connections = servers.map(([name, config]) => {
    const known = new Set<string>();
    if (/\$\{.+\}/.test(JSON.stringify([...config.args, ...Object.values({ ...config.env, ...config.headers })])))
      log.warn("mcp", `MCP server ${name}: \${…} is passed on as it is. Write the value in its place.`);
    return openConnection(name, config, folder, {
      listed: (entries, call) => addListed({ name, config, call }, known, entries),
      down: (reason) => log.warn("mcp", `MCP server ${name} is down and will be retried. ${reason}`),
      givenUp: (reason) => log.warn("mcp", `MCP server ${name} stays off until the daemon restarts. ${reason}`),
    });
  });
  await within(systemClock, START_WAIT_MS, Promise.all(connections.map(({ firstAttempt }) => firstAttempt)));

  return {
    tools: [],
    later(addTools) {
      add = addTools;
      register();
    },
    stop: async () => void (await Promise.all(connections.map((connection) => connection.stop()))),
  };
}
