import { spawnSync } from "node:child_process";
import { type DaemonSetup, daemonLauncher } from "../lib/daemon.ts";
import { type ClockSetting, writeOffset } from "./clock.ts";

/** One machine that runs the daemon. A fault of the clock outlasts a restart, and the others end with the process. */
export interface Runtime {
  restart(signal?: NodeJS.Signals): Promise<void>;
  stop(): Promise<void>;
  setClockError(ms: number): void;
  setAsleep(isAsleep: boolean): void;
  setDiskFull(isFull: boolean): void;
}

export async function startRuntime(setup: DaemonSetup, clock: ClockSetting): Promise<Runtime> {
  const errorFile = `${setup.home}.clock`;
  const setClockError = (ms: number): void => writeOffset(errorFile, ms);
  setClockError(0);
  const preload = new URL("./clock-preload.js", import.meta.url);
  const env = { NODE_OPTIONS: `--import=${preload}`, SOAK_CLOCK: JSON.stringify({ ...clock, errorFile }) };
  const launch = daemonLauncher({ ...setup, env });
  let daemon = launch();
  await daemon.ready;
  /** Faults are for a daemon that has started: one that cannot write at its start rightly exits. */
  let isUp = true;

  return {
    setClockError,
    async restart(signal) {
      isUp = false;
      await daemon.kill(signal);
      daemon = launch();
      await daemon.ready;
      isUp = true;
    },
    stop: () => daemon.kill("SIGTERM"),
    setAsleep(isAsleep) {
      if (isUp) process.kill(daemon.pid, isAsleep ? "SIGSTOP" : "SIGCONT");
    },
    setDiskFull(isFull) {
      if (!isUp) return;
      const limit = `--fsize=${isFull ? 0 : "unlimited"}:`;
      const { status } = spawnSync("prlimit", ["--pid", String(daemon.pid), limit], { stdio: "inherit" });
      if (status !== 0) throw new Error("prlimit failed. It comes with util-linux.");
    },
  };
}
