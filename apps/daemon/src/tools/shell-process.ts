import { spawn } from "node:child_process";
import { delimiter, isAbsolute } from "node:path";
import { StringDecoder } from "node:string_decoder";
import { systemClock, timerSlot } from "@didactyl/util";
import { signalGroup } from "../signals.ts";
import { outputEnds } from "./shell-output.ts";

export type Argv = [program: string, ...args: string[]];

export interface ProcessLimits {
  cwd: string;
  timeoutMs: number;
  maxOutputBytes: number;
  signal?: AbortSignal;
  /** Too much output does not end the program, as suits a long build. The start and the end of it are kept. */
  outlastsOutput?: boolean;
}

export interface Finished {
  /** Standard output and standard error, in the order they arrived. */
  output: string;
  /** The exit status, or the name of the signal that ended it. */
  status: number | string;
  limit?: "time" | "output";
}

const INHERITED = ["LANG", "LANGUAGE", "LC_ALL", "LC_CTYPE", "TZ", "USER", "LOGNAME"];
/** How long output is awaited after the exit, in case a process that left the group holds the pipes open. */
const DRAIN_MS = 250;
/** Output past this ends even a program that outlasts its output. */
const FLOOD_BYTES = 100_000_000;

function cleanEnvironment(cwd: string): NodeJS.ProcessEnv {
  // A relative entry would let a file in the working directory stand in for an allowed program.
  const path = (process.env.PATH ?? "").split(delimiter).filter(isAbsolute).join(delimiter);
  const inherited = Object.fromEntries(INHERITED.map((name) => [name, process.env[name]]));
  return { ...inherited, PATH: path || "/usr/bin:/bin", HOME: cwd, TERM: "dumb" };
}

/** Runs a program with no input and none of our secrets. However it ends, its whole process group ends with it. */
export function runBounded(
  [program, ...args]: Argv,
  { cwd, timeoutMs, maxOutputBytes, signal, outlastsOutput }: ProcessLimits,
): Promise<Finished> {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const child = spawn(program, args, {
      cwd,
      env: cleanEnvironment(cwd),
      detached: true,
      stdio: ["ignore", "pipe", "pipe"],
    });
    child.on("error", reject);
    const { pid } = child;
    if (pid === undefined) return;

    let output = "";
    let room = outlastsOutput ? FLOOD_BYTES : maxOutputBytes;
    const ends = outlastsOutput ? outputEnds(maxOutputBytes) : undefined;
    let limit: Finished["limit"];
    const kill = (): void => signalGroup(pid, "SIGKILL");
    const stopAt = (reached: Finished["limit"]): void => {
      limit ??= reached;
      kill();
    };
    const timer = timerSlot(systemClock);
    timer.set(timeoutMs, () => stopAt("time"));
    signal?.addEventListener("abort", kill);
    process.on("exit", kill);

    const streams = [child.stdout, child.stderr];
    for (const stream of streams) {
      const decoder = new StringDecoder();
      stream.on("data", (chunk: Buffer) => {
        const text = decoder.write(chunk.subarray(0, room));
        if (ends) ends.add(text);
        else output += text;
        if (chunk.length > room) stopAt("output");
        room = Math.max(0, room - chunk.length);
      });
    }
    child.on("exit", () => {
      kill();
      timer.set(DRAIN_MS, () => {
        for (const stream of streams) stream.destroy();
      });
    });
    child.on("close", (code, signalName) => {
      timer.clear();
      signal?.removeEventListener("abort", kill);
      process.off("exit", kill);
      if (signal?.aborted) reject(signal.reason);
      else resolve({ output: ends?.text() ?? output, status: code ?? String(signalName), limit });
    });
  });
}
