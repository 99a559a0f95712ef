import { dirname } from "node:path";
import type { ToolPack } from "@didactyl/agent";
import { blossomTools } from "@didactyl/tools-blossom";
import { cashuTools } from "@didactyl/tools-cashu";
import { nostrTools } from "@didactyl/tools-nostr";
import type { Config } from "./config/schema.ts";
import type { Home } from "./home/home.ts";
import type { Log } from "./log.ts";
import { localTools } from "./tools/local.ts";
import { readPdf } from "./tools/pdf.ts";
import { searchPack } from "./tools/search.ts";

/** The tools that the config gives the daemon's agent. They cannot touch the home, nor what is in `alsoHidden`. */
export async function hostTools(config: Config, home: Home, log: Log, alsoHidden: string[] = []): Promise<ToolPack[]> {
  if (!config.tools.enabled) return [];
  const { pack, workspaceOf: workspace } = await localTools(config.tools, home, log, alsoHidden);
  const blossom = blossomTools({ workspace, readPdf, maxBytes: config.tools.max_blob_bytes });
  return [nostrTools(), cashuTools(), pack, searchPack(config), blossom];
}

/** The pack of the configured MCP servers, which goes after all others. Without a server, the SDK is not loaded. */
export function mcpTools(config: Config, home: Home, log: Log): ToolPack[] {
  const servers = Object.entries(config.mcp.servers).filter(([, { disabled }]) => !disabled);
  if (!servers.length) return [];
  return [async () => (await import("./mcp/servers.ts")).serverTools(servers, dirname(home.configFile), log)];
}
