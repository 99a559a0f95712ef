import { messageOf, systemClock, timerSlot } from "@didactyl/util";
import type { Claim, RunInfo } from "../home/running.ts";
import type { Log } from "../log.ts";

const RETRY_MS = 5000;

/** Keeps the run file in step with the daemon's relays. On a full disk it warns once, and tries until there is room. */
export function keepRunFile(claim: Claim, info: () => RunInfo, log: Log): { update(): void; stop(): void } {
  const retry = timerSlot(systemClock);
  let written: string | undefined;
  let hasWarned = false;

  function update(): void {
    const current = info();
    if (String(current.relays) === written) return;
    try {
      claim.advertise(current);
      written = String(current.relays);
      hasWarned = false;
    } catch (error) {
      if (!hasWarned) log.warn("status", `Other commands may not find this daemon for now: ${messageOf(error)}`);
      hasWarned = true;
      retry.set(RETRY_MS, update);
    }
  }
  update();
  return { update, stop: retry.clear };
}
