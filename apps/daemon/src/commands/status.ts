import { existsSync } from "node:fs";
import { messageOf } from "@didactyl/util";
import { connectDaemon, notAnswering } from "../control/connect.ts";
import { extrasOf } from "../control/extras.ts";
import { type Home, type HomeFlags, locateHome } from "../home/home.ts";
import { isRunning, readRunInfo } from "../home/running.ts";
import { describeSnapshot } from "../status/describe.ts";
import { withTimeout } from "../status/observer.ts";
import { type Snapshot, snapshotOf } from "../status/snapshot.ts";
import { readStored } from "../status/stored.ts";
import { commandLine, printJson, say } from "../terminal/text.ts";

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

async function storedSnapshot(home: Home): Promise<Snapshot> {
  const { role, relays, ...snapshot } = await readStored(home, snapshotOf);
  return { ...snapshot, relays: relays.map(({ url }) => ({ url })) };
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
