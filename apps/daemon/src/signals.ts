import { once } from "node:events";

export const STOP_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"];

/** Aborts when the process is asked to stop. Asked twice, it exits at once: the journal is safe either way. */
export function stopSignal(): AbortSignal {
  const controller = new AbortController();
  let askedAt = 0;
  for (const name of STOP_SIGNALS) {
    process.on(name, () => {
      askedAt ||= Date.now();
      // npm passes on the Ctrl-C that the terminal has already delivered.
      if (Date.now() - askedAt > 500) process.exit(1);
      controller.abort();
    });
  }
  return controller.signal;
}

export async function untilAborted(signal: AbortSignal): Promise<void> {
  if (!signal.aborted) await once(signal, "abort");
}

/** Signals a detached child and everything that it started. */
export function signalGroup(pid: number | undefined, signal: NodeJS.Signals): void {
  try {
    if (pid) process.kill(-pid, signal);
  } catch {
    // The group is already gone.
  }
}
