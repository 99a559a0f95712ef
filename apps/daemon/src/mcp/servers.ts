import type { Tool, ToolSet } from "@didactyl/core";
import { messageOf, systemClock, within } from "@didactyl/util";
import type { Log } from "../log.ts";
import type { ServerConfig } from "./config.ts";
import { openConnection } from "./connection.ts";
import { mayBeAlias, toolName } from "./names.ts";
import { followList, type ToolChanges } from "./tool-list.ts";

const START_WAIT_MS = 3000;
/** Bounds what a server that keeps renaming its tools makes us remember. */
const MAX_PLAIN_NAMES = 10_000;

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
  /** The servers that have a tool of each name, or have had it. */
  const offers = new Map<string, Set<string>>();
  /** The tool that each plain name was given to. It never passes to another, or a skill's grant would go with it. */
  const aliased = new Map<string, string>();
  const waiting: [server: string, changes: ToolChanges][] = [];
  let add: ((tools: Tool[], dropped?: string[]) => void) | undefined;

  function addTool(ownName: string, tool: Tool): void {
    const mayHaveAlias = aliased.get(ownName) === tool.name || (offers.get(ownName)?.size === 1 && mayBeAlias(ownName));
    try {
      add?.([{ ...tool, aliases: mayHaveAlias ? [ownName] : [] }]);
      if (mayHaveAlias) aliased.set(ownName, tool.name);
    } catch {
      // Another tool has that name, so this one goes without the alias.
      try {
        add?.([tool]);
      } catch (error) {
        log.warn("mcp", messageOf(error));
      }
    }
  }

  function register(): void {
    if (!add) return;
    for (const [server, { added, dropped }] of waiting.splice(0)) {
      add(
        [],
        dropped.map((ownName) => toolName(server, ownName)),
      );
      for (const [ownName, tool] of added) addTool(ownName, tool);
    }
  }

  function take(server: string, changes: ToolChanges): void {
    for (const ownName of changes.added.keys())
      if (offers.size < MAX_PLAIN_NAMES || offers.has(ownName))
        offers.set(ownName, (offers.get(ownName) ?? new Set<string>()).add(server));
    waiting.push([server, changes]);
    register();
  }

  const connections = servers.map(([name, config]) => {
    const changesIn = followList(name, config, (message) => log.warn("mcp", `MCP server ${name}: ${message}`));
    if (/\$\{.+\}/.test(JSON.stringify([...config.args, ...Object.values({ ...config.env, ...config.headers })])))
      log.warn(
        "mcp",
        `MCP server ${name}: \${…} is passed on as it is. Set the variable and write \${env:NAME}, or write the value.`,
      );
    return openConnection(name, config, folder, {
      listed(entries, call) {
        take(name, changesIn(entries, call));
        log.info("mcp", `${name} is connected and lists ${entries.length} tools.`, { server: name });
      },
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
