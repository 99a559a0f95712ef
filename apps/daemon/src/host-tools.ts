import { dirname } from "node:path";
import type { AgentOptions } from "@didactyl/agent";
import { nostrTools } from "@didactyl/tools-nostr";
import type { Config } from "./config/schema.ts";
import { makePrivateFolder, resolvePath } from "./home/files.ts";
import type { Home } from "./home/home.ts";
import type { Log } from "./log.ts";

/** The tools that the config gives the daemon's agent. */
export async function hostTools(config: Config, home: Home, log: Log): Promise<AgentOptions["tools"]> {
  if (!config.tools.enabled) return [];
  const tools: NonNullable<AgentOptions["tools"]> = [nostrTools()];

  const { shell } = config.tools;
  if (shell.enabled) {
    const workingDirectory = resolvePath(shell.working_directory ?? home.workspace, dirname(home.configFile));
    makePrivateFolder(workingDirectory);
    const { shellTool } = await import("./tools/shell.ts");
    const { tool, warning } = await shellTool({
      timeoutSeconds: shell.timeout_seconds,
      maxOutputBytes: shell.max_output_bytes,
      workingDirectory,
      allowlist: shell.allowlist,
      sandbox: shell.sandbox,
      network: shell.network,
      home: home.folder,
      hidden: [home.configFile],
    });
    if (warning) log.warn("shell", warning);
    tools.push(tool);
  }

  if (Object.keys(config.mcp.servers).length)
    log.warn("config", "mcp.servers is ignored: this version starts no MCP server.");
  return tools;
}
