import { type Clock, onAbort } from "@didactyl/util";
import type { Report } from "../transport.ts";
import type { Refusal } from "./reasons.ts";

/** How much longer we wait for the other relays once one has answered. */
const GRACE_MS = 1000;

/** One request that is under way on one relay. */
export interface RelayRequest {
  relay: string;
  outcome: Promise<Refusal>;
  /** Not waited for once another relay has answered. */
  lagging?: boolean;
  /** Called if we stop waiting for it. */
  onLate?(): void;
}

export interface GatherOptions {
  clock: Clock;
  /** Without one, it waits until some relay has answered or all have failed. */
  deadlineMs?: number;
  /** Wait for every relay until the deadline. */
  patient?: boolean;
  signal?: AbortSignal;
}

/** Collects one request's outcome on each relay, without letting a slow one hold up the caller. */
export function gather(
  requests: RelayRequest[],
  { clock, deadlineMs, patient, signal }: GatherOptions,
): Promise<Report> {
  return new Promise((resolve) => {
    const report: Report = { answered: [], failed: [] };
    const open = new Set(requests);
    const timers = deadlineMs === undefined ? [] : [clock.after(deadlineMs, () => finish("timed out"))];
    const abort = (): void => finish("cancelled");
    const stopListening = signal && onAbort(signal, abort);

    function finish(reason: string): void {
      for (const cancel of timers) cancel();
      stopListening?.();
      for (const request of open) {
        report.failed.push({ relay: request.relay, reason, temporary: true, unanswered: true });
        if (!signal?.aborted) request.onLate?.();
      }
      open.clear();
      resolve(report);
    }

    if (signal?.aborted || requests.length === 0) abort();
    for (const request of requests) {
      void request.outcome.then((refusal) => {
        if (!open.delete(request)) return;
        if (refusal) report.failed.push({ relay: request.relay, ...refusal });
        else report.answered.push(request.relay);
        if (open.size === 0) return finish("");
        if (patient || report.answered.length === 0) return;
        const onlyLagging = [...open].every(({ lagging }) => lagging);
        timers.push(clock.after(onlyLagging ? 50 : GRACE_MS, () => finish("was slower than the other relays")));
      });
    }
  });
}
