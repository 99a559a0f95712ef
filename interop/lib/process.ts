import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

const START_MS = 120_000;

export interface Launch {
  program: string;
  /** The arguments and environment that bind it to this port of 127.0.0.1. It inherits only PATH. */
  settings(port: number): { args: string[]; env?: Record<string, string> };
  /** A path that answers 200 once it is ready. */
  health: string;
  headers?: Record<string, string>;
}

export interface Running {
  url: string;
  /** A temporary folder, which is its HOME and its working directory. */
  home: string;
  env: NodeJS.ProcessEnv;
  log(): string;
  stop(): Promise<void>;
}

async function freePort(): Promise<number> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}

/** Starts a peer that serves HTTP, and waits until it is ready. */
export async function startPeer({ program, settings, health, headers }: Launch): Promise<Running> {
  const port = await freePort();
  const url = `http://127.0.0.1:${port}`;
  const home = mkdtempSync(join(tmpdir(), "didactyl-peer-"));
  const { args, env: own } = settings(port);
  const env = { PATH: process.env.PATH, HOME: home, ...own };
  const child = spawn(program, args, { cwd: home, env, stdio: ["ignore", "pipe", "pipe"] });
  let log = "";
  let running = true;
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (data) => (log += data));
  child.on("error", (error) => (log += error.message));
  const ended = new Promise((resolve) => child.on("close", resolve)).then(() => (running = false));

  async function stop(): Promise<void> {
    // Asked first, so that it ends its own children.
    child.kill("SIGTERM");
    const insist = setTimeout(() => child.kill("SIGKILL"), 10_000);
    await ended;
    clearTimeout(insist);
    rmSync(home, { recursive: true, force: true });
  }

  for (const signal = AbortSignal.timeout(START_MS); running && !signal.aborted; await sleep(200)) {
    const response = await fetch(url + health, { signal, headers }).catch(() => undefined);
    if (response?.ok) return { url, home, env, log: () => log, stop };
  }
  await stop();
  throw new Error(`${program} did not start. Its log ends:\n${log.slice(-2000)}`);
}
