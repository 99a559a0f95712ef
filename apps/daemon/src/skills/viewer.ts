import { setTimeout as sleep } from "node:timers/promises";
import type { Agent } from "@didactyl/agent";
import type { Tool } from "@didactyl/core";
import { identifierOf, newestFirst } from "@didactyl/nostr";
import { mirroredEvents } from "@didactyl/nostr/backup";
import type { NostrEvent } from "@didactyl/signer-interface";
import { DidactylError, type LocalStorage, memoryStorage } from "@didactyl/util";
import { loadConfig } from "../config/load.ts";
import { startDaemon } from "../daemon.ts";
import type { Home } from "../home/home.ts";
import { claimHome, readRunInfo } from "../home/running.ts";
import { openHomeStorage } from "../home/storage.ts";
import { createLog } from "../log.ts";
import { requireAgent } from "../signer.ts";
import { commandLine, tell } from "../terminal/text.ts";

const SKILL_KINDS = [10123, 31123, 31124];
const HANDOVER_PATIENCE_MS = 15_000;

export interface Viewer {
  agent: Agent;
  /** Resolves once what was written is safe in the home, and in force in its daemon if one runs. */
  kept(): Promise<void>;
}

/** Waits until the daemon's mirror has every skill event of ours, which it gets from the relays. */
async function handedOver(ours: LocalStorage, daemons: LocalStorage): Promise<void> {
  const written = (await mirroredEvents(ours)).filter(({ kind }) => SKILL_KINDS.includes(kind));
  const keyOf = (event: NostrEvent): string => `${event.kind}:${identifierOf(event)}`;
  for (const deadline = Date.now() + HANDOVER_PATIENCE_MS; Date.now() < deadline; await sleep(50)) {
    const held = new Map((await mirroredEvents(daemons)).map((event) => [keyOf(event), event]));
    const isHeld = (event: NostrEvent): boolean => {
      const theirs = held.get(keyOf(event));
      return theirs !== undefined && newestFirst(theirs, event) <= 0;
    };
    if (written.every(isHeld)) return;
  }
  throw new DidactylError(
    "not_delivered",
    "No relay has passed it on to the running agent. Try again once one is up, or with the agent stopped.",
  );
}

/**
 * Opens a home's agent so that it answers no DM and fires no trigger. Beside a running daemon it works on a copy
 * of that daemon's storage, and they meet on the relays.
 */
export async function withViewer<Value>(
  home: Home,
  work: (viewer: Viewer) => Promise<Value>,
  onTool?: (tool: Tool) => void,
): Promise<Value> {
  requireAgent(home, loadConfig(home).config, `make one with: ${commandLine("init", home)}`);
  const claim = claimHome(home);
  const running = claim ? undefined : readRunInfo(home);
  if (!claim && !running) throw new DidactylError("busy", "This home is busy starting or importing. Try again soon.");
  const daemons = running && openHomeStorage(home, running.npub);
  try {
    const storage = memoryStorage();
    await storage.write(Object.fromEntries((await daemons?.list("")) ?? []));
    const { agent, stop } = await startDaemon({
      home,
      claim: { advertise() {}, release: () => claim?.release() },
      log: { ...createLog("pretty", tell), info() {} },
      viewer: { beside: running && { ...running, storage }, onTool },
    });
    return await work({ agent, kept: async () => daemons && handedOver(storage, daemons) }).finally(stop);
  } finally {
    daemons?.close();
  }
}
