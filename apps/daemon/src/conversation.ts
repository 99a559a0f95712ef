import { setTimeout as sleep } from "node:timers/promises";
import { keySigner } from "@didactyl/agent";
import { type DmClient, dmClient } from "@didactyl/nostr";
import { parsePublicKey } from "@didactyl/signer-interface";
import { DidactylError } from "@didactyl/util";
import { curve } from "./curve.ts";
import type { DaemonOptions } from "./daemon.ts";
import type { Home } from "./home/home.ts";
import { ownerKey } from "./home/keys.ts";
import { claimHome, isRunning, type RunInfo, readRunInfo } from "./home/running.ts";
import { nodeTransport } from "./transport.ts";

/** The local owner's DMs with the agent of a home. */
export interface Conversation {
  client: DmClient;
  /** The agent's public key. */
  agent: string;
  /** Aborts if the agent runs in another process and that one ends. */
  gone: AbortSignal;
  close(): Promise<void>;
}

const STARTING_PATIENCE_MS = 30_000;

export async function converse(home: Home, { npub, relays }: RunInfo): Promise<Conversation> {
  const signer = keySigner(ownerKey(home).secret, { curve });
  // The agent's published list may still name the relays or the port of its last start.
  const client = dmClient({ signer, transport: nodeTransport(relays), curve, direct: true });
  const agent = parsePublicKey(npub);
  client.listenTo(agent);
  await client.start();
  return { client, agent, gone: new AbortController().signal, close: () => client.stop() };
}

async function withOwnDaemon(options: DaemonOptions): Promise<Conversation> {
  const daemon = await (await import("./daemon.ts")).startDaemon(options);
  const conversation = await converse(options.home, daemon.info()).catch(async (error) => {
    await daemon.stop();
    throw error;
  });
  return { ...conversation, close: () => conversation.close().finally(daemon.stop) };
}

function processExists(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

async function withOtherDaemon(home: Home, info: RunInfo): Promise<Conversation> {
  const conversation = await converse(home, info);
  const gone = new AbortController();
  // Asking a held lock blocks for a moment, which would make typing stutter.
  const watch = setInterval(() => processExists(info.pid) || isRunning(home) || gone.abort(), 1000);
  return {
    ...conversation,
    gone: gone.signal,
    close() {
      clearInterval(watch);
      return conversation.close();
    },
  };
}

/** Reaches the agent that holds the home. If none does, it runs in this process until `close`. */
export async function reachAgent(options: Omit<DaemonOptions, "claim">): Promise<Conversation> {
  const { home } = options;
  for (const deadline = Date.now() + STARTING_PATIENCE_MS; Date.now() < deadline; await sleep(100)) {
    const claim = claimHome(home);
    if (claim) return withOwnDaemon({ ...options, claim });
    const info = readRunInfo(home);
    if (info) return withOtherDaemon(home, info);
  }
  throw new DidactylError("not_ready", `A daemon holds ${home.folder} but is not ready. See its terminal or its log.`);
}
