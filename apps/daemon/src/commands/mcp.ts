import { finished } from "node:stream/promises";
import { messageOf } from "@didactyl/util";
import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { CallToolRequestSchema, ListToolsRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import manifest from "../../package.json" with { type: "json" };
import { loadConfig } from "../config/load.ts";
import { type HomeFlags, locateHome } from "../home/home.ts";
import { openOffer } from "../mcp/offer.ts";
import { stopSignal, untilAborted } from "../signals.ts";
import { tell } from "../terminal/text.ts";

/** Serves the agent's tools until the client closes stdin. Stdout carries only the protocol. */
export async function mcp(flags: HomeFlags & { offer?: string[] }): Promise<void> {
  const home = locateHome(flags);
  const flagged = (flags.offer ?? []).flatMap((names) => names.split(/[\s,]+/)).filter(Boolean);
  const offer = await openOffer(home, [...loadConfig(home).config.mcp.offer, ...flagged]);

  const server = new Server({ name: "didactyl", version: manifest.version }, { capabilities: { tools: {} } });
  server.setRequestHandler(ListToolsRequestSchema, () => ({
    tools: offer.tools.map(({ name, description, parameters, readOnly }) => ({
      name,
      description,
      inputSchema: { ...parameters, type: "object" },
      annotations: { readOnlyHint: readOnly },
    })),
  }));
  server.setRequestHandler(CallToolRequestSchema, async ({ params }, { signal }) => {
    const result = await offer
      .call(params.name, params.arguments ?? {}, signal)
      .catch((error) => ({ success: false, error: messageOf(error) }));
    return { content: [{ type: "text", text: JSON.stringify(result) }], isError: !result.success };
  });
  await server.connect(new StdioServerTransport());
  tell(`Offering over MCP: ${offer.tools.map(({ name }) => name).join(", ") || "no tools"}.`);

  await Promise.race([finished(process.stdin, { writable: false }), untilAborted(stopSignal())]);
  // Requests that were just read, and answers that were just made, each need a turn of the event loop.
  await new Promise(setImmediate);
  await offer.idle();
  await new Promise(setImmediate);
}
