import { setTimeout as sleep } from "node:timers/promises";
import type { Tool, ToolSet } from "@didactyl/core";
import { messageOf } from "@didactyl/util";
import * as z from "zod";
import type { Log } from "../log.ts";
import type { ServerConfig } from "./config.ts";
import { openLink } from "./link.ts";
import { mayBeAlias } from "./names.ts";
import { remoteTool, type Source } from "./remote-tool.ts";

const START_PATIENCE_MS = 3000;
const MAX_TOOLS = 500;
const namedSchema = z.object({ name: z.string().min(1) });

/** The tools of the configured servers. It must be the last pack, so that a plain name never takes one of ours. */
export async function serverTools(servers: [string, ServerConfig][], folder: string, log: Log): Promise<ToolSet> {
  const names = servers.map(([name]) => name).join(", ");
  log.warn(
    "mcp",
    `MCP servers (${names}) are outside the promise that no tool can read the agent's key: one that runs on this machine can read whatever this user can.`,
  );
  /** How many servers have a tool of each name. */
  const offers = new Map<string, number>();
  const waiting: { plain: string; tool: Tool }[] = [];
  let add: ((tools: Tool[]) => void) | undefined;

  function register(): void {
    if (!add) return;
    for (const { plain, tool } of waiting.splice(0)) {
      const aliases = offers.get(plain) === 1 && mayBeAlias(plain) ? [plain] : [];
      try {
        add([{ ...tool, aliases }]);
      } catch {
        // The plain name is taken.
        try {
          add([tool]);
        } catch (error) {
          log.warn("mcp", messageOf(error));
        }
      }
    }
  }

  function take(source: Source, known: Set<string>, entries: unknown[]): void {
    const { name: server, config } = source;
    const warn = (message: string): void => log.warn("mcp", `MCP server ${server}: ${message}`);
    for (const entry of entries) {
      const plain = namedSchema.safeParse(entry).data?.name;
      if (plain === undefined) warn("A tool without a name is left out.");
      if (plain === undefined || known.has(plain)) continue;
      if (known.size === MAX_TOOLS) {
        warn(`Only its first ${MAX_TOOLS} tools are used.`);
        break;
      }
      known.add(plain);
      if (config.tools[plain]?.disabled) continue;
      try {
        waiting.push({ plain, tool: remoteTool(source, plain, entry) });
        offers.set(plain, (offers.get(plain) ?? 0) + 1);
      } catch (error) {
        warn(`The tool ${plain.slice(0, 100)} is disabled for its bad schema. ${messageOf(error)}`);
      }
    }
    for (const plain of Object.keys(config.tools).filter((each) => !known.has(each)))
      warn(`The config names the tool ${plain}, which it does not have.`);
    register();
    log.info("mcp", `${server} is connected and lists ${entries.length} tools.`, { server });
  }

  const links = servers.map(([name, config]) => {
    const known = new Set<string>();
    if (/\$\{.+\}/.test(JSON.stringify([...config.args, ...Object.values({ ...config.env, ...config.headers })])))
      log.warn("mcp", `MCP server ${name}: \${…} is passed on as it is. Write the value in its place.`);
    const link = openLink(name, config, folder, {
      listed: (entries) => take({ name, config, link }, known, entries),
      down: (reason) => log.warn("mcp", `MCP server ${name} is down and will be retried. ${reason}`),
    });
    return link;
  });
  await Promise.race([Promise.all(links.map(({ tried }) => tried)), sleep(START_PATIENCE_MS)]);

  return {
    tools: [],
    later(addTools) {
      add = addTools;
      register();
    },
    stop: async () => void (await Promise.all(links.map((link) => link.stop()))),
  };
}
