import type { Clock } from "@didactyl/util";
import type { Report } from "../transport.ts";
import type { Refusal } from "./link.ts";

/** What the other relays get once one has answered. */
const GRACE_MS = 1000;

export interface Ask {
  relay: string;
  outcome: Promise<Refusal>;
  /** Not waited for once another relay has answered. */
  lagging?: boolean;
  /** Called if we stop waiting for it. */
  onLate?(): void;
}

export interface GatherOptions {
  clock: Clock;
  deadlineMs: number;
  /** Wait for every relay until the deadline. */
  patient?: boolean;
  signal?: AbortSignal;
}

/** Collects one request's outcome on each relay, without letting a slow one hold up the caller. */
export function gather(asks: Ask[], { clock, deadlineMs, patient, signal }: GatherOptions): Promise<Report> {
  return new Promise((resolve) => {
    const report: Report = { answered: [], failed: [] };
    const open = new Set(asks);
    const timers = [clock.after(deadlineMs, () => finish("timed out"))];
    const abort = (): void => finish("cancelled");

    function finish(reason: string): void {
      for (const cancel of timers) cancel();
      signal?.removeEventListener("abort", abort);
      for (const ask of open) {
        report.failed.push({ relay: ask.relay, reason, temporary: true });
        if (!signal?.aborted) ask.onLate?.();
      }
      open.clear();
      resolve(report);
    }

    signal?.addEventListener("abort", abort);
    if (signal?.aborted || asks.length === 0) abort();
    for (const ask of asks) {
      void ask.outcome.then((refusal) => {
        if (!open.delete(ask)) return;
        if (refusal) report.failed.push({ relay: ask.relay, ...refusal });
        else report.answered.push(ask.relay);
        if (open.size === 0) return finish("");
        if (patient || report.answered.length === 0) return;
        const onlyLaggards = [...open].every(({ lagging }) => lagging);
        timers.push(clock.after(onlyLaggards ? 50 : GRACE_MS, () => finish("was slower than the other relays")));
      });
    }
  });
}
