import { abortable, DidactylError, messageOf, pause, systemClock } from "@didactyl/util";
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
import { createFloodMeter, FLOODED, type FloodMeter, meteredFetch } from "./flood.ts";

const FIRST_RETRY_MS = 500;
const LAST_RETRY_MS = 60_000;
/** Long enough for npx to download a server. */
const CONNECT_MS = 120_000;
/** Switches off the SDK's time limit. The tool's own limit ends a call, through its signal. */
const NO_TIMEOUT_MS = 2 ** 31 - 1;
const MAX_PAGES = 50;
/** The least time between two readings of the list of tools, however often the server says that it changed. */
const RELIST_MS = 1000;
/** A server is given up after this many floods, unless it has run well for `FORGIVEN_MS` between two of them. */
const MAX_FLOODS = 3;
const FORGIVEN_MS = 10 * 60_000;

// The SDK's own schema rejects a whole list for one bad tool.
const pageSchema = z.object({ tools: z.array(z.unknown()), nextCursor: z.string().nullish() });

/** Calls one of the server's tools. The call is sent at most once, even if the connection is lost. */
export type CallTool = (name: string, input: Record<string, unknown>, signal: AbortSignal) => Promise<unknown>;

export interface ServerEvents {
  /** The server's tools, unchecked: at each connection, and whenever it says that they changed. */
  listed(tools: unknown[], call: CallTool): void;
  /** Once for each outage. */
  down(reason: string): void;
  /** The server keeps flooding, and is not started again. */
  givenUp(reason: string): void;
}

export interface Connection {
  /** Resolves when the first attempt has worked or failed. */
  firstAttempt: Promise<void>;
  stop(): Promise<void>;
}

function transportFor(
  server: ServerConfig,
  folder: string,
  meter: FloodMeter,
  onExit: (said: string) => void,
): Transport {
  const { command = "", url, type, headers, cwd = "." } = server;
  if (!url) {
    const program = command.startsWith("~") ? resolvePath(command) : command;
    return childTransport({ ...server, command: program, cwd: resolvePath(cwd, folder) }, meter, onExit);
  }
  const isSse = type ? type === "sse" : /\/sse\/?$/.test(new URL(url).pathname);
  return new (isSse ? SSEClientTransport : StreamableHTTPClientTransport)(new URL(url), {
    requestInit: { headers },
    fetch: meteredFetch(meter),
  });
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
export function openConnection(name: string, server: ServerConfig, folder: string, events: ServerEvents): Connection {
  const stopping = new AbortController();
  let live: Client | undefined;
  let meter = createFloodMeter();
  let floods = 0;
  let endFirstAttempt: () => void;
  const firstAttempt = new Promise<void>((resolve) => {
    endFirstAttempt = resolve;
  });

  const call: CallTool = async (tool, input, signal) => {
    const advice = floods < MAX_FLOODS ? "Try later." : "It kept flooding, and stays off until the daemon restarts.";
    if (!live) throw new DidactylError("mcp_down", `The MCP server ${name} is down. Nothing was done. ${advice}`);
    meter.reset();
    const request = { method: "tools/call", params: { name: tool, arguments: input } };
    return live.request(request, z.unknown(), { signal, timeout: NO_TIMEOUT_MS }).catch((error) => {
      if (error instanceof McpError && error.code !== ErrorCode.ConnectionClosed) throw error;
      throw new DidactylError(
        "mcp_lost",
        `The MCP server ${name} gave no answer (${messageOf(error)}). The call may or may not have had its effect, and was not repeated.`,
      );
    });
  };

  /** One connection, from start to end. Resolves with the reason why it failed or ended. */
  async function session(onUp: () => void): Promise<string> {
    const client = new Client({ name: "didactyl", version: manifest.version });
    meter = createFloodMeter();
    const signal = AbortSignal.any([stopping.signal, meter.signal]);
    let exitReason: string | undefined;
    let probing = false;
    let isStale = false;
    let isListing = false;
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
    const list = async (): Promise<void> => events.listed(await listTools(client), call);
    client.setNotificationHandler(ToolListChangedNotificationSchema, async () => {
      isStale = true;
      if (isListing) return;
      isListing = true;
      while (isStale && live === client) {
        isStale = false;
        await list().catch(() => {});
        await pause(systemClock, RELIST_MS, signal);
      }
      isListing = false;
    });
    try {
      const transport = transportFor(server, folder, meter, (said) => {
        exitReason = said;
      });
      await abortable(client.connect(transport, { timeout: CONNECT_MS }), signal);
      live = client;
      await abortable(list(), signal);
      onUp();
      await abortable(ended, signal);
      return exitReason ?? "The connection was lost.";
    } catch (error) {
      if (meter.signal.aborted) return FLOODED;
      const cause = error instanceof Error && error.cause ? ` (${messageOf(error.cause)})` : "";
      return exitReason ?? messageOf(error) + cause;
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
        upSince = performance.now();
        reported = false;
        endFirstAttempt();
      });
      endFirstAttempt();
      const hasFlooded = meter.signal.aborted;
      if (performance.now() - upSince > FORGIVEN_MS) floods = 0;
      if (hasFlooded && ++floods === MAX_FLOODS) return events.givenUp(FLOODED);
      if ((!reported || hasFlooded) && !stopping.signal.aborted) events.down(reason);
      reported = true;
      if (performance.now() - upSince > LAST_RETRY_MS) delay = FIRST_RETRY_MS;
      await pause(systemClock, delay, stopping.signal);
      delay = Math.min(delay * 2, LAST_RETRY_MS);
    }
  }
  const supervised = supervise();

  return {
    firstAttempt,
    async stop() {
      stopping.abort();
      await supervised;
    },
  };
}
