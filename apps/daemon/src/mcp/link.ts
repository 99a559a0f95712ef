import { setTimeout as sleep } from "node:timers/promises";
import { abortable, DidactylError, messageOf } from "@didactyl/util";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { SSEClientTransport } from "@modelcontextprotocol/sdk/client/sse.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import type { Transport } from "@modelcontextprotocol/sdk/shared/transport.js";
import { ErrorCode, McpError, ToolListChangedNotificationSchema } from "@modelcontextprotocol/sdk/types.js";
import * as z from "zod";
import manifest from "../../package.json" with { type: "json" };
import { resolvePath } from "../home/files.ts";
import { childTransport } from "./child.ts";
import type { ServerConfig } from "./config.ts";

const FIRST_RETRY_MS = 500;
const LAST_RETRY_MS = 60_000;
/** Long enough for npx to download a server. */
const CONNECT_MS = 120_000;
/** The tool's own time limit ends a call, through its signal. */
const NO_TIMEOUT_MS = 2 ** 31 - 1;
const MAX_PAGES = 50;

// The SDK's own schema rejects a whole list for one bad tool.
const pageSchema = z.object({ tools: z.array(z.unknown()), nextCursor: z.string().nullish() });

export interface LinkEvents {
  /** The server's tools, unchecked: at each connection, and whenever it says that they changed. */
  listed(tools: unknown[]): void;
  /** Once for each outage. */
  down(reason: string): void;
}

export interface Link {
  /** Resolves when the first attempt has worked or failed. */
  tried: Promise<void>;
  /** Sends the call at most once. */
  call(name: string, input: Record<string, unknown>, signal: AbortSignal): Promise<unknown>;
  stop(): Promise<void>;
}

function transportFor(server: ServerConfig, folder: string, onExit: (said: string) => void): Transport {
  const { command = "", url, type, headers, cwd = "." } = server;
  if (!url) {
    const program = command.startsWith("~") ? resolvePath(command) : command;
    return childTransport({ ...server, command: program, cwd: resolvePath(cwd, folder) }, onExit);
  }
  const isSse = type ? type === "sse" : /\/sse\/?$/.test(new URL(url).pathname);
  return new (isSse ? SSEClientTransport : StreamableHTTPClientTransport)(new URL(url), { requestInit: { headers } });
}

async function listTools(client: Client): Promise<unknown[]> {
  const pages: unknown[][] = [];
  let cursor: string | undefined;
  do {
    const page = await client.request({ method: "tools/list", params: { cursor } }, pageSchema);
    pages.push(page.tools);
    cursor = page.nextCursor ?? undefined;
  } while (cursor && pages.length < MAX_PAGES);
  return pages.flat();
}

/** Keeps one server connected until `stop`. A relative `cwd` starts from `folder`. */
export function openLink(name: string, server: ServerConfig, folder: string, events: LinkEvents): Link {
  const stopping = new AbortController();
  let live: Client | undefined;
  let markTried: () => void;
  const tried = new Promise<void>((resolve) => {
    markTried = resolve;
  });

  /** Connects, and gives the reason once that has failed or ended. */
  async function session(onUp: () => void): Promise<string> {
    const client = new Client({ name: "didactyl", version: manifest.version });
    let lastWords: string | undefined;
    let probing = false;
    const ended = new Promise<void>((resolve) => {
      client.onclose = resolve;
    });
    // HTTP has no connection to lose, so after an error a ping tells whether the session still stands.
    client.onerror = async () => {
      if (!server.url || probing || live !== client) return;
      probing = true;
      await client.ping({ timeout: 10_000 }).catch(async (error) => {
        if (!(error instanceof McpError) || error.code === ErrorCode.RequestTimeout) await client.close();
      });
      probing = false;
    };
    const list = async (): Promise<void> => events.listed(await listTools(client));
    client.setNotificationHandler(ToolListChangedNotificationSchema, async () => {
      if (live === client) await list();
    });
    try {
      const transport = transportFor(server, folder, (said) => {
        lastWords = said;
      });
      await abortable(client.connect(transport, { timeout: CONNECT_MS }), stopping.signal);
      live = client;
      await abortable(list(), stopping.signal);
      onUp();
      await abortable(ended, stopping.signal);
      return lastWords ?? "The connection was lost.";
    } catch (error) {
      const cause = error instanceof Error && error.cause ? ` (${messageOf(error.cause)})` : "";
      return lastWords ?? messageOf(error) + cause;
    } finally {
      live = undefined;
      await client.close();
    }
  }

  async function supervise(): Promise<void> {
    let delay = FIRST_RETRY_MS;
    let reported = false;
    while (!stopping.signal.aborted) {
      let upSince = Number.POSITIVE_INFINITY;
      const reason = await session(() => {
        upSince = Date.now();
        reported = false;
        markTried();
      });
      markTried();
      if (!reported && !stopping.signal.aborted) events.down(reason);
      reported = true;
      if (Date.now() - upSince > LAST_RETRY_MS) delay = FIRST_RETRY_MS;
      await sleep(delay, undefined, { signal: stopping.signal }).catch(() => {});
      delay = Math.min(delay * 2, LAST_RETRY_MS);
    }
  }
  const supervised = supervise();

  return {
    tried,
    async call(tool, input, signal) {
      if (!live) throw new DidactylError("mcp_down", `The MCP server ${name} is down. Nothing was done. Try later.`);
      const request = { method: "tools/call", params: { name: tool, arguments: input } };
      return live.request(request, z.unknown(), { signal, timeout: NO_TIMEOUT_MS }).catch((error) => {
        if (error instanceof McpError && error.code !== ErrorCode.ConnectionClosed) throw error;
        throw new DidactylError(
          "mcp_lost",
          `The MCP server ${name} gave no answer (${messageOf(error)}). The call may or may not have had its effect, and was not repeated.`,
        );
      });
    },
    async stop() {
      stopping.abort();
      await supervised;
    },
  };
}
