import type { AgentOptions } from "@didactyl/agent";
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

  if (Object.keys(config.mcp.servers).length)
    log.warn("config", "mcp.servers is ignored: this version starts no MCP server.");
  return tools;
}
