import { existsSync } from "node:fs";
import { relayPool } from "@didactyl/nostr";
import { messageOf } from "@didactyl/util";
import { loadConfig } from "../config/load.ts";
import { type Home, type HomeFlags, locateHome } from "../home/home.ts";
import { isRunning, readRunInfo } from "../home/running.ts";
import { openHomeStorage } from "../home/storage.ts";
import { openIdentity, requireAgent } from "../signer.ts";
import { describeSnapshot } from "../status/describe.ts";
import { requestStatus, type Snapshot, snapshotOf } from "../status/live.ts";
import { inTime, observe } from "../status/observer.ts";
import { printJson } from "../terminal/json.ts";
import { commandLine, say } from "../terminal/text.ts";
import { BoundedWebSocket } from "../transport.ts";

const PATIENCE_MS = 8000;
/** As `systemctl status` has it. */
const NOT_RUNNING = 3;

interface Report {
  state: "running" | "stopped" | "busy" | "unresponsive";
  message: string;
  pid?: number;
  port?: number;
  snapshot?: Snapshot;
}

function neverConnect(): never {
  throw new Error("not contacted");
}

/** What the home holds. No relay of the agent's is contacted, though a bunker has to decrypt. */
async function storedSnapshot(home: Home): Promise<Snapshot> {
  const loaded = loadConfig(home);
  requireAgent(home, loaded.config, `make one with: ${commandLine("init", home)}`);
  const { signer, npub, close } = await openIdentity(loaded.config.signer.bunker, home, { info() {}, warn() {} });
  const storage = openHomeStorage(home, npub);
  try {
    const WebSocket = new Proxy(BoundedWebSocket, { construct: neverConnect });
    const transport = relayPool(loaded.config.relays, { WebSocket });
    const { role, relays, ...snapshot } = await observe({ loaded, signer, storage, transport }, snapshotOf);
    return { ...snapshot, relays: relays.map(({ url }) => ({ url })) };
  } finally {
    storage.close();
    close();
  }
}

async function reportOn(home: Home): Promise<Report> {
  if (!existsSync(home.folder) || !isRunning(home)) {
    try {
      const snapshot = await inTime(
        PATIENCE_MS,
        "Its state could not be read in time. Try doctor.",
        storedSnapshot(home),
      );
      return { state: "stopped", message: `Not running. Start it with: ${commandLine("start", home)}`, snapshot };
    } catch (error) {
      return { state: "stopped", message: `Not running. ${messageOf(error)}` };
    }
  }
  const info = readRunInfo(home);
  if (!info) return { state: "busy", message: "Not ready: it is starting, or another command has the home open." };
  const { pid, port } = info;
  const snapshot = await requestStatus(home, PATIENCE_MS);
  if (!snapshot) {
    const message = `Process ${pid} holds the home but does not answer. Read its log, and restart it.`;
    return { state: "unresponsive", message, pid, port };
  }
  const message = `Running as process ${pid}, ${port ? `on port ${port}` : "with no port"}.`;
  return { state: "running", message, pid, port, snapshot };
}

export async function status(flags: HomeFlags & { json?: boolean }): Promise<void> {
  const home = locateHome(flags);
  const { snapshot, ...report } = await reportOn(home);
  const running = report.state === "running";
  if (flags.json) printJson({ version: 1, running, ...report, home: home.folder, ...snapshot });
  else say([report.message, ...(snapshot ? describeSnapshot(snapshot) : [])].join("\n"));
  if (!running) process.exitCode = NOT_RUNNING;
}
