import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";

const children = new Set<ChildProcess>();
process.on("exit", () => {
  for (const child of children) child.kill("SIGKILL");
});
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => process.exit(1));

export interface Child {
  pid: number;
  /** The first line of output for which `isReady` held. */
  ready: Promise<string>;
  /** Resolves once the process is gone. */
  kill(signal?: NodeJS.Signals): Promise<void>;
}

export interface ChildOptions {
  env?: Record<string, string>;
  /** Gets every line of output. */
  isReady(line: string): boolean;
}

/** Runs a script, named relative to bench/dist, with none of our environment. If it ends unasked, so does the benchmark. */
export function startScript(script: string, args: string[], { env, isReady }: ChildOptions): Child {
  const child = spawn(process.execPath, [fileURLToPath(new URL(script, import.meta.url)), ...args], {
    env: { PATH: process.env.PATH, ...env },
    stdio: ["ignore", "pipe", "inherit"],
  });
  children.add(child);
  const gone = once(child, "close").then(([code, signal]) => {
    children.delete(child);
    if (!child.killed) throw new Error(`${script} ended by itself (${signal ?? `exit code ${code}`}).`);
  });
  return {
    pid: child.pid ?? 0,
    ready: new Promise((resolve) => {
      createInterface(child.stdout).on("line", (line) => isReady(line) && resolve(line));
    }),
    kill(signal = "SIGKILL") {
      child.kill(signal);
      return gone;
    },
  };
}
