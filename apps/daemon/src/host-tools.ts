import { dirname } from "node:path";
import type { AgentOptions, ToolPack } from "@didactyl/agent";
import type { Tool } from "@didactyl/core";
import { blossomTools } from "@didactyl/tools-blossom";
import { cashuTools } from "@didactyl/tools-cashu";
import { nostrTools } from "@didactyl/tools-nostr";
import type { Config } from "./config/schema.ts";
import type { Home } from "./home/home.ts";
import type { Log } from "./log.ts";
import { localTools } from "./tools/local.ts";

/** The tools that the config gives the daemon's agent. */
export async function hostTools(config: Config, home: Home, log: Log): Promise<NonNullable<AgentOptions["tools"]>> {
  if (!config.tools.enabled) return [];
  const tools: NonNullable<AgentOptions["tools"]> = [nostrTools(), cashuTools()];

  const local = await localTools(config.tools, home, log);
  tools.push(local.pack);
  tools.push(blossomTools({ workspace: local.workspaceOf, maxBytes: config.tools.max_blob_bytes }));

  return tools;
}

/** The pack of the configured MCP servers, which goes after all others. Without a server, the SDK is not loaded. */
export function mcpTools(config: Config, home: Home, log: Log): NonNullable<AgentOptions["tools"]> {
  const servers = Object.entries(config.mcp.servers).filter(([, { disabled }]) => !disabled);
  if (!servers.length) return [];
  return [async () => (await import("./mcp/servers.ts")).serverTools(servers, dirname(home.configFile), log)];
}

/** The same packs, which show each of their tools to `onTool` as they open. */
export function shownTo(onTool: ((tool: Tool) => void) | undefined, packs: (Tool | ToolPack)[]): ToolPack[] {
  return packs.map((pack) => async (host) => {
    const set = typeof pack === "function" ? await pack(host) : { tools: [pack] };
    for (const tool of set.tools) onTool?.(tool);
    return set;
  });
}
