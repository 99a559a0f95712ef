import { existsSync } from "node:fs";
import { relayPool } from "@didactyl/nostr";
import { messageOf } from "@didactyl/util";
import { loadConfig } from "../config/load.ts";
import { connectDaemon, notAnswering } from "../control/connect.ts";
import { extrasOf } from "../control/extras.ts";
import { type Home, type HomeFlags, locateHome } from "../home/home.ts";
import { isRunning, readRunInfo } from "../home/running.ts";
import { openHomeStorage } from "../home/storage.ts";
import { openIdentity, requireAgent } from "../signer.ts";
import { describeSnapshot } from "../status/describe.ts";
import { observe, withTimeout } from "../status/observer.ts";
import { type Snapshot, snapshotOf } from "../status/snapshot.ts";
import { commandLine, printJson, say } from "../terminal/text.ts";
import { BoundedWebSocket } from "../transport.ts";

const TIMEOUT_MS = 8000;
/** The exit code that `systemctl status` uses for a stopped service. */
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

/** The state of a stopped agent, read from its home. Its relays are not contacted, but a bunker is, to decrypt. */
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
      const tooSlow = "Its state could not be read in time. Try doctor.";
      const snapshot = await withTimeout(TIMEOUT_MS, tooSlow, storedSnapshot(home));
      return { state: "stopped", message: `Not running. Start it with: ${commandLine("start", home)}`, snapshot };
    } catch (error) {
      return { state: "stopped", message: `Not running. ${messageOf(error)}` };
    }
  }
  const daemon = await connectDaemon(home);
  if (!daemon) {
    const info = readRunInfo(home);
    if (!info) return { state: "busy", message: "Not ready: it is starting, or another command has the home open." };
    return { state: "unresponsive", message: notAnswering(info), pid: info.pid, port: info.port };
  }
  await daemon.stop();
  const { pid, port, storageError } = extrasOf(daemon).facts();
  const snapshot = { ...snapshotOf(daemon), storageError };
  if (storageError) {
    // It answers no message until it can write again.
    const message = `Process ${pid} is running, but cannot write to ${home.folder}. Make room on its disk.`;
    return { state: "unresponsive", message, pid, port, snapshot };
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
