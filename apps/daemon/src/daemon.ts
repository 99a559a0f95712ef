import { type Agent, createAgent } from "@didactyl/agent";
import { DidactylError, messageOf } from "@didactyl/util";
import { audienceOf } from "./config/audience.ts";
import { loadConfig } from "./config/load.ts";
import type { Config } from "./config/schema.ts";
import { type DaemonFacts, servedExtras } from "./control/extras.ts";
import { openControlSocket } from "./control/socket.ts";
import { curve } from "./curve.ts";
import { makePrivateFolder, readText } from "./home/files.ts";
import type { Home } from "./home/home.ts";
import { markKeyUsed, ownerKey } from "./home/keys.ts";
import type { Claim, RunInfo } from "./home/running.ts";
import { openHomeStorage } from "./home/storage.ts";
import { hostTools, mcpTools } from "./host-tools.ts";
import { collectMetrics } from "./http/metrics.ts";
import type { Port } from "./http/port.ts";
import { portToken } from "./http/token.ts";
import { type Log, logAgent, logRole } from "./log.ts";
import { type CallJudge, judgedPacks } from "./mcp/judge.ts";
import { modelFetch } from "./net/model-fetch.ts";
import { guardedNetwork } from "./net/network.ts";
import { openIdentity } from "./signer.ts";
import { withDiskFault } from "./status/disk.ts";
import { keepRunFile } from "./status/run-file.ts";
import { newKeyNotice } from "./terminal/new-key.ts";
import { nodeTransport } from "./transport.ts";

export interface DaemonOptions {
  home: Home;
  /** Released when the daemon stops or fails to start. */
  claim: Claim;
  log: Log;
  /** Shows a new key's seed phrase to a person. Without it, the log says where the key file is. */
  showWords?(words: string): void;
  /** A chat shares the screen, so the log leaves out the local owner's messages and their answers. */
  besideChat?: boolean;
  /** Takes no DMs, fires no triggers and serves no other command. */
  viewer?: boolean;
}

export interface Daemon {
  agent: Agent;
  judge: CallJudge;
  /** No relay is configured, so the agent uses the one that it serves. */
  embeddedOnly: boolean;
  /** Undefined if the port is off, or the daemon was built without its page. */
  page: Port["page"];
  info(): RunInfo;
  stop(): Promise<void>;
}

export function checkRunnable({ relays, http }: Config, { configFile }: Home): void {
  if (!relays.length && !http.enabled) {
    throw new DidactylError(
      "bad_config",
      `${configFile}: Nothing could reach the agent: "relays" is empty, and http.enabled is false, which switches off the embedded relay. Add a relay, or set http.enabled to true.`,
    );
  }
}

/** Composes the agent of a home and starts it. Resolves once it receives messages. */
export async function startDaemon(options: DaemonOptions): Promise<Daemon> {
  const cleanups: (() => unknown)[] = [options.claim.release];
  async function stop(): Promise<void> {
    for (const cleanup of cleanups.splice(0).reverse()) {
      try {
        await cleanup();
      } catch (error) {
        options.log.warn("stop", messageOf(error));
      }
    }
  }
  try {
    return { ...(await compose(options, (cleanup) => cleanups.push(cleanup))), stop };
  } catch (error) {
    await stop();
    throw error;
  }
}

async function compose(
  { home, claim, log, showWords, besideChat, viewer }: DaemonOptions,
  onStop: (cleanup: () => unknown) => void,
): Promise<Omit<Daemon, "stop">> {
  const { config, settings, overrides, secrets: configSecrets, warnings } = loadConfig(home);
  log.hide(configSecrets);
  for (const warning of warnings) log.warn("config", warning);
  checkRunnable(config, home);
  const soul = readText(home.soulFile)?.trim() || undefined;
  const embeddedOnly = !config.relays.length;

  const key = await openIdentity(config.signer.bunker, home, log);
  onStop(key.close);
  // Before anything else can fail, since no later start shows them.
  if (key.newWords && showWords) showWords(key.newWords);
  else if (key.newWords) log.warn("new_key", newKeyNotice(home));
  const owner = ownerKey(home);
  const token = portToken(home);
  const secrets = [token, ...key.spellings, ...owner.spellings, ...configSecrets];
  log.hide(secrets);

  makePrivateFolder(home.dataFolder);
  const storage = openHomeStorage(home, key.npub);
  onStop(() => storage.close());

  let started: Agent | undefined;
  let http: Port | undefined;
  const metrics = collectMetrics(() => started);
  if (config.http.enabled && (!viewer || embeddedOnly)) {
    const { servePort } = await import("./http/port.ts");
    const admin = (): string | undefined =>
      started?.status().admin ?? overrides.admin?.pubkey ?? settings.admin?.pubkey;
    http = await servePort(config.http, {
      events: storage.events,
      owners: () => [key.pubkey, owner.pubkey, admin()].filter((pubkey) => pubkey !== undefined),
      status: () => started && withDiskFault(started.status(), home.dataFolder),
      metrics: metrics.render,
      agent: () => (viewer ? undefined : started),
      grant: () =>
        started && {
          key: Buffer.from(owner.secret).toString("hex"),
          agent: key.pubkey,
          relays: embeddedOnly ? [] : started.status().relays.map(({ url }) => url),
        },
      owner: owner.pubkey,
      secrets,
      token,
      log,
    });
    onStop(http.close);
  }

  const control = viewer ? undefined : await openControlSocket(home, log);
  onStop(() => control?.close());

  await key.available();
  const relays = embeddedOnly && http ? [`ws://${http.authority}`] : config.relays;
  const network = guardedNetwork([...relays, ...config.lookup_relays, ...config.http.allow_private]);
  const ownPacks = await hostTools(config, home, log, control?.folder ? [control.folder] : []);
  const { packs, judge } = judgedPacks([network.pack, ...ownPacks]);
  const transport = nodeTransport(relays, network.guard);
  const agent = createAgent({
    signer: key.signer,
    transport,
    fetch: network.fetch,
    modelFetch,
    // With no relay configured, nothing public is contacted.
    lookupRelays: embeddedOnly ? [] : config.lookup_relays,
    owners: [owner.pubkey],
    // A viewer starts no MCP server, so a config that names `didactyl mcp` as one cannot loop.
    tools: viewer ? packs : [...packs, ...mcpTools(config, home, log)],
    offer: config.tools.enabled ? config.tools.offer : "none",
    limits: {
      maxTurns: config.tools.max_turns,
      maxOutputBytes: config.tools.max_output_bytes,
      threadTokens: config.tools.thread_tokens,
    },
    audience: audienceOf(config.audience),
    triggerLimits: config.triggers,
    storage,
    role: viewer ? "viewer" : undefined,
    settings,
    overrides,
    soul,
    secrets,
    curve,
    announce: true,
    remote: !viewer,
    profile: { name: "Didactyl" },
    runtimeName: "daemon",
    newKey: key.unused,
  });
  logAgent(agent, log, besideChat ? owner.pubkey : undefined);
  agent.on("role", (status) => (started || status.role !== "active") && logRole(status, log));
  if (http) metrics.watch(agent);
  onStop(() => agent.stop());
  await agent.start();
  started = agent;
  onStop(() => {
    started = undefined;
  });
  const facts = (): DaemonFacts => ({
    pid: process.pid,
    port: http?.port,
    storageError: withDiskFault(agent.status(), home.dataFolder).storageError,
  });
  if (control) onStop(control.serve(agent, { ...servedExtras({ facts, judge }), secrets }));
  if (key.unused) markKeyUsed(home);

  const info = (): RunInfo => ({
    pid: process.pid,
    npub: key.npub,
    relays: transport.status().map(({ url }) => url),
    port: http?.port,
    page: http?.page?.address,
    socket: control?.address,
  });
  const runFile = keepRunFile(claim, info, log);
  onStop(runFile.stop);
  onStop(agent.on("relay", runFile.update));
  return { agent, judge, embeddedOnly, info, page: http?.page };
}
