import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { once } from "node:events";
import { systemClock, within } from "@didactyl/util";
import { getDefaultEnvironment } from "@modelcontextprotocol/sdk/client/stdio.js";
import { ReadBuffer, serializeMessage } from "@modelcontextprotocol/sdk/shared/stdio.js";
import type { Transport } from "@modelcontextprotocol/sdk/shared/transport.js";
import { signalGroup } from "../signals.ts";
import { type FloodMeter, LINE_BYTES } from "./flood.ts";

const GRACE_MS = 1000;
const KEPT_STDERR = 8192;

export interface Program {
  command: string;
  args: string[];
  env: Record<string, string>;
  cwd: string;
}

/**
 * The stdio transport, with the server in a process group of its own. The SDK's ends only the process that it
 * started, which under npx or uvx is a wrapper. `onExit` gets the last lines of its standard error.
 */
export function childTransport(
  { command, args, env, cwd }: Program,
  meter: FloodMeter,
  onExit: (reason: string) => void,
): Transport {
  const incoming = new ReadBuffer();
  let child: ChildProcessWithoutNullStreams | undefined;
  let exited: Promise<unknown> = Promise.resolve();
  let stderr = "";

  const kill = (): void => signalGroup(child?.pid, "SIGKILL");

  function receive(chunk: Buffer, transport: Transport): void {
    if (!meter.admits(chunk, LINE_BYTES.message)) return;
    try {
      incoming.append(chunk);
    } catch {
      meter.trip();
      return;
    }
    for (;;) {
      try {
        const message = incoming.readMessage();
        if (!message) return;
        transport.onmessage?.(message);
      } catch {
        // Many servers print a banner to stdout.
      }
    }
  }

  const transport: Transport = {
    async start() {
      const started = spawn(command, args, { cwd, env: { ...getDefaultEnvironment(), ...env }, detached: true });
      await once(started, "spawn").catch((error: NodeJS.ErrnoException) => {
        throw new Error(`"${command}" cannot be run in ${cwd} (${error.code}). Check "command" and "cwd".`);
      });
      child = started;
      process.on("exit", kill);
      meter.signal.addEventListener("abort", kill);
      child.stdin.on("error", kill);
      child.stdout.on("data", (chunk: Buffer) => receive(chunk, transport));
      child.stderr.on("data", (chunk: Buffer) => {
        if (meter.admits(chunk, LINE_BYTES.log)) stderr = (stderr + chunk).slice(-KEPT_STDERR);
      });
      const drained = once(child, "close");
      exited = once(child, "exit").then(async ([code, signal]) => {
        kill();
        process.off("exit", kill);
        child = undefined;
        await within(systemClock, GRACE_MS, drained);
        // A process that has left the group may still be writing to them.
        for (const pipe of [started.stdout, started.stderr]) pipe.destroy();
        onExit(`It ended (${signal ?? `status ${code}`}). ${stderr.trim().split("\n").slice(-12).join(" ")}`.trim());
        transport.onclose?.();
      });
    },
    async send(message) {
      child?.stdin.write(serializeMessage(message));
    },
    async close() {
      child?.stdin.end();
      for (const signal of ["SIGTERM", "SIGKILL"] as const) {
        await within(systemClock, GRACE_MS, exited);
        signalGroup(child?.pid, signal);
      }
      await exited;
    },
  };
  return transport;
}
