// /stop. It halts its targets first, and then ends them in the one write that answers it.
import type { JobsOnDemand } from "../jobs/on-demand.ts";
import type { Journal } from "./journal.ts";
import type { Outcomes } from "./outcomes.ts";
import { policyOf } from "./policy.ts";
import { addResultLabels } from "./run.ts";
import type { Scheduler } from "./scheduler.ts";
import { COMMANDS, type Run } from "./schema.ts";

/** `rest` is what follows the word. */
export type Stop = (run: Run, rest: string, scheduler: Scheduler) => Promise<void>;

interface Parts {
  journal: Journal;
  outcomes: Outcomes;
  jobs?: JobsOnDemand;
}

/** Ends what the admin asked for earlier, whatever else is under way and every job, or else only what it names. */
export function createStop({ journal, outcomes, jobs }: Parts): Stop {
  /** What each /stop halted. If its answer has to be tried again, those runs no longer look under way. */
  const haltedBy = new WeakMap<Run, Run[]>();

  return async (run, rest, scheduler) => {
    function isTarget(other: Run): boolean {
      if (run.stops) return other.lane !== COMMANDS && [other.asker?.id, other.approver?.id].includes(run.stops);
      if (!policyOf(other).isAttended) return !other.job && scheduler.isRunning(other);
      return other.lane !== COMMANDS && other.position < run.position;
    }
    const named = rest ? await (await jobs?.load())?.planStop(rest) : undefined;
    const targets = haltedBy.get(run) ?? (named?.stopsChat === false ? [] : journal.runs().filter(isTarget));
    haltedBy.set(run, targets);
    await scheduler.halt(targets);
    // A run that was halted in a call may have been starting the first job.
    const mayHaveJobs = !run.stops && (jobs?.isInUse() || targets.some(({ call }) => call?.started));
    const plan = named ?? (mayHaveJobs ? await (await jobs?.load())?.planStop("") : undefined);
    const { runs = [], lines = [], labels = [] } = (await plan?.choose()) ?? {};
    await scheduler.halt(runs);
    addResultLabels(run, labels);
    const isLeft = ({ id }: Run): boolean => journal.get(id) !== undefined;
    const count = targets.filter(isLeft).length;
    const summary = count > 1 ? [`Stopped ${count} runs.`] : count ? ["Stopped."] : [];
    const text = [...summary, ...lines].join("\n") || "There was nothing to stop.";
    await outcomes.finish(run, { status: "answered", text }, [...targets, ...runs].filter(isLeft));
  };
}
