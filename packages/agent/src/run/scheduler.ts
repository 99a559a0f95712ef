import { backoff, messageOf } from "@didactyl/util";
import type { Base } from "../base.ts";
import type { Journal } from "../journal/journal.ts";
import type { Run } from "../journal/run.ts";

/** Runs under way at once for anyone but the admin, whose runs never wait for them. */
const MAX_OTHERS = 3;
/** How often waiting runs are looked at, for a question that has expired or a new day's budget. */
const RECHECK_MS = 30_000;

export interface Scheduler {
  /** Starts whatever can start. Call it after any change to the journal. */
  wake(): void;
  /** Halts these runs and keeps them from starting. They stay in the journal, for the caller to end. */
  halt(runs: Run[]): Promise<void>;
  /** Cuts short the runs under way that match. They start again once they are ready. */
  interrupt(matches: (run: Run) => boolean): void;
  isRunning(run: Run): boolean;
  /** Halts everything. */
  stop(): Promise<void>;
}

export interface SchedulerParts {
  journal: Journal;
  /** Ends the run or leaves it with a question. If it rejects, it is called again later. */
  perform(run: Run, signal: AbortSignal): Promise<void>;
  /** Whether the run could make progress now, its conversation aside. */
  isReady(run: Run): boolean;
}

export function createScheduler({ clock, warn }: Base, { journal, perform, isReady }: SchedulerParts): Scheduler {
  const running = new Map<Run, { controller: AbortController; ended: Promise<void> }>();
  const halted = new WeakSet<Run>();
  const troubled = new WeakMap<Run, { failures: number; retryAt: number }>();
  let cancelTimer = (): void => {};
  let stopped = false;

  function start(run: Run): void {
    const controller = new AbortController();
    const ended = perform(run, controller.signal)
      .catch((error) => {
        if (controller.signal.aborted) return;
        const failures = troubled.get(run)?.failures ?? 0;
        if (failures === 0)
          warn("answer_waiting", `An answer is waiting, and will be tried again. ${messageOf(error)}`);
        troubled.set(run, { failures: failures + 1, retryAt: clock.now() + backoff(failures) });
      })
      .finally(() => {
        running.delete(run);
        wake();
      });
    running.set(run, { controller, ended });
  }

  function wake(): void {
    cancelTimer();
    if (stopped) return;
    const busy = new Set([...running.keys()].map(({ conversation }) => conversation));
    let others = [...running.keys()].filter(({ origin }) => origin !== "admin").length;
    let waitMs = Number.POSITIVE_INFINITY;
    for (const run of journal.runs()) {
      if (busy.has(run.conversation) || halted.has(run)) continue;
      if (!isReady(run)) {
        waitMs = Math.min(waitMs, RECHECK_MS);
        continue;
      }
      busy.add(run.conversation);
      const retryInMs = (troubled.get(run)?.retryAt ?? 0) - clock.now();
      if (retryInMs > 0) waitMs = Math.min(waitMs, retryInMs);
      else if (run.origin === "admin" || others++ < MAX_OTHERS) start(run);
    }
    if (Number.isFinite(waitMs)) cancelTimer = clock.after(waitMs, wake);
  }

  async function halt(runs: Run[]): Promise<void> {
    for (const run of runs) halted.add(run);
    const active = runs.flatMap((run) => running.get(run) ?? []);
    for (const { controller } of active) controller.abort();
    await Promise.all(active.map(({ ended }) => ended));
  }

  return {
    wake,
    halt,
    interrupt(matches) {
      for (const [run, { controller }] of running) if (matches(run)) controller.abort();
    },
    isRunning: (run) => running.has(run),
    stop() {
      stopped = true;
      cancelTimer();
      return halt([...running.keys()]);
    },
  };
}
