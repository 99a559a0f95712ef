import type { Network } from "@didactyl/nostr";
import { backoff, messageOf, onAbort } from "@didactyl/util";

const LONGEST_WAIT_MS = 5 * 60_000;

export interface Chore {
  /** Does the work now. If that fails it rejects, and the work is tried again until it succeeds. */
  run(): Promise<void>;
  /** The same, with the first failure reported as a warning. */
  start(): void;
  /** Brings a waiting retry forward, as when a relay has come back. */
  hurry(): void;
}

/** Background work that must happen sooner or later, such as a write that a silent relay holds up. */
export function chore(
  { clock, stopping, warn }: Pick<Network, "clock" | "stopping" | "warn">,
  what: string,
  work: () => Promise<void>,
): Chore {
  let cancel: (() => void) | undefined;
  let failures = 0;
  onAbort(stopping, () => cancel?.());

  async function run(): Promise<void> {
    try {
      await work();
      failures = 0;
    } catch (error) {
      cancel?.();
      if (!stopping.aborted) cancel = clock.after(backoff(2 + failures++, LONGEST_WAIT_MS), start);
      throw error;
    }
  }

  function start(): void {
    cancel?.();
    cancel = undefined;
    run().catch((error) => {
      if (failures === 1 && !stopping.aborted) warn("waiting", `${what} will be tried again. ${messageOf(error)}`);
    });
  }

  return { run, start, hurry: () => cancel && start() };
}
