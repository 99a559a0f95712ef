// Decides when each run in the journal is worked on. Runs in one lane go one at a time, oldest first.
import { backoff, elapsed, messageOf, timerSlot } from "@didactyl/util";
import type { Uses } from "../services.ts";
import type { Journal } from "./journal.ts";
import { policyOf } from "./policy.ts";
import type { Run } from "./schema.ts";

/** Runs under way at once for anyone but the admin, whose runs never wait for them. The public and jobs each have as many again. */
const MAX_LIMITED = 3;
/** How often waiting runs are looked at, for a question that has expired or a new day's budget. */
const RECHECK_MS = 30_000;

export interface Scheduler {
  /** Starts whatever can start. Call it after any change to the journal. */
  wake(): void;
  /** Aborts these runs and keeps them from starting. They stay in the journal, for the caller to end. */
  halt(runs: Run[]): Promise<void>;
  /** Aborts the runs under way that match. They start again once they are ready. */
  interrupt(matches: (run: Run) => boolean): void;
  isRunning(run: Run): boolean;
  /** Halts everything. */
  stop(): Promise<void>;
}

export interface Worker {
  /** Whether the run could make progress now, if its lane is free. */
  isReady(run: Run): boolean;
  /** Ends the run or leaves it with a question. If it rejects, it is called again later. */
  work(run: Run, signal: AbortSignal, scheduler: Scheduler): Promise<void>;
}

/** Which slots a run needs one of. A job that only has a verdict to acknowledge needs none. */
function poolOf(run: Run): "jobs" | "public" | "others" | undefined {
  if (run.job) return run.approver ? undefined : "jobs";
  const { isLimited, isPublic } = policyOf(run);
  return isPublic ? "public" : isLimited ? "others" : undefined;
}

export function createScheduler({ clock, warn }: Uses<"clock" | "warn">, journal: Journal, worker: Worker): Scheduler {
  const running = new Map<Run, { controller: AbortController; ended: Promise<void> }>();
  const halted = new WeakSet<Run>();
  const failing = new WeakMap<Run, { failures: number; retryAt: number }>();
  const timer = timerSlot(clock);
  let stopped = false;

  function start(run: Run, scheduler: Scheduler): void {
    const controller = new AbortController();
    const ended = worker
      .work(run, controller.signal, scheduler)
      .catch((error) => {
        if (controller.signal.aborted) return;
        const failures = failing.get(run)?.failures ?? 0;
        if (failures === 0)
          warn("answer_waiting", `An answer is waiting, and will be tried again. ${messageOf(error)}`);
        failing.set(run, { failures: failures + 1, retryAt: elapsed(clock) + backoff(failures) });
      })
      .finally(() => {
        running.delete(run);
        scheduler.wake();
      });
    running.set(run, { controller, ended });
  }

  function hasSlot(run: Run): boolean {
    const pool = poolOf(run);
    return !pool || [...running.keys()].filter((each) => poolOf(each) === pool).length < MAX_LIMITED;
  }

  const scheduler: Scheduler = {
    wake() {
      timer.clear();
      if (stopped) return;
      const busy = new Set([...running.keys()].map(({ lane }) => lane));
      let waitMs = Number.POSITIVE_INFINITY;
      for (const run of journal.runs()) {
        const laneInChannel = `${run.lane} ${run.asker?.channel}`;
        if (busy.has(run.lane) || busy.has(laneInChannel) || halted.has(run)) continue;
        if (!worker.isReady(run)) {
          waitMs = Math.min(waitMs, RECHECK_MS);
          continue;
        }
        const retryInMs = (failing.get(run)?.retryAt ?? 0) - elapsed(clock);
        // An answer that its channel cannot take holds up that channel alone.
        busy.add(retryInMs > 0 && run.state === "finishing" ? laneInChannel : run.lane);
        if (retryInMs > 0) waitMs = Math.min(waitMs, retryInMs);
        else if (hasSlot(run)) start(run, scheduler);
      }
      if (Number.isFinite(waitMs)) timer.set(waitMs, scheduler.wake);
    },
    async halt(runs) {
      for (const run of runs) halted.add(run);
      const active = runs.flatMap((run) => running.get(run) ?? []);
      for (const { controller } of active) controller.abort();
      await Promise.all(active.map(({ ended }) => ended));
    },
    interrupt(matches) {
      for (const [run, { controller }] of running) if (matches(run)) controller.abort();
    },
    isRunning: (run) => running.has(run),
    stop() {
      stopped = true;
      timer.clear();
      return scheduler.halt([...running.keys()]);
    },
  };
  return scheduler;
}
