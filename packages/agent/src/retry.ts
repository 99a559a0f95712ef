import { backoff, messageOf, onAbort, timerSlot } from "@didactyl/util";
import type { Uses } from "./services.ts";

const LONGEST_WAIT_MS = 5 * 60_000;

/** Background work that must happen sooner or later, such as a write that a silent relay holds up. */
export interface RetriedTask {
  /** Does the work now. If that fails it rejects, and the work is tried again until it succeeds. */
  run(): Promise<void>;
  /** The same, with the first failure reported as a warning. */
  start(): void;
  /** Tries at once if a retry is waiting, as when a relay has come back. */
  retryNow(): void;
}

/** `what` begins the warning's sentence. */
export function createRetriedTask(
  { clock, stopping, warn }: Uses<"clock" | "stopping" | "warn">,
  what: string,
  work: () => Promise<void>,
): RetriedTask {
  const retry = timerSlot(clock);
  let failures = 0;
  onAbort(stopping, retry.clear);

  const task: RetriedTask = {
    async run() {
      try {
        await work();
        failures = 0;
      } catch (error) {
        if (!stopping.aborted) retry.set(backoff(2 + failures++, LONGEST_WAIT_MS), task.start);
        throw error;
      }
    },
    start() {
      retry.clear();
      task.run().catch((error) => {
        if (failures === 1 && !stopping.aborted) warn("waiting", `${what} will be tried again. ${messageOf(error)}`);
      });
    },
    retryNow: () => void (retry.isSet() && task.start()),
  };
  return task;
}
