// Takes a run from the state that it is in to its next outcome. A message goes through the pipeline, and a slash
// command or an `agent.call` is carried out with no model.
import { abortable, type Clock } from "@didactyl/util";
import { isOpen } from "../approvals/question.ts";
import type { RunCommand } from "../commands/commands.ts";
import { commandOf } from "../commands/parse.ts";
import type { JobsOnDemand } from "../jobs/on-demand.ts";
import type { Budget } from "../models/budget.ts";
import type { Omissions } from "../models/omissions.ts";
import type { Handover } from "../presence/handover.ts";
import type { Journal } from "./journal.ts";
import type { Notices } from "./notices.ts";
import type { Outcomes } from "./outcomes.ts";
import type { Pipeline } from "./pipeline.ts";
import { asksInPlace, policyOf } from "./policy.ts";
import { advance, noteWithdrawal } from "./run.ts";
import type { Worker } from "./scheduler.ts";
import type { End } from "./schema.ts";
import { createStop } from "./stop.ts";

const BEGUN_ELSEWHERE =
  "I had begun to act on this in another runtime, or before this one lost its journal, and was cut off. I have " +
  "not repeated it. Check what was done, and send it again if need be.";
/** The question was the run's answer, so nothing more is sent. The text is for the thread. */
const WITHDRAWN: End = {
  status: "stopped",
  text: "[I asked for approval here. The admin's next message withdrew the question, so those calls did not run.]",
  isSilent: true,
};

interface Parts extends Pick<Notices, "notify"> {
  clock: Clock;
  journal: Journal;
  handover: Pick<Handover, "mayWorkOn" | "progressElsewhere" | "beforeAnswer">;
  outcomes: Outcomes;
  pipeline: Pipeline;
  runCommand: RunCommand;
  budget: Pick<Budget, "isSpent" | "dueNotice">;
  omissions: Omissions;
  jobs?: JobsOnDemand;
}

export function createWorker(parts: Parts): Worker {
  const { clock, journal, handover, outcomes, pipeline, runCommand, notify, budget, omissions } = parts;
  const stop = createStop(parts);

  async function tellWhatIsDue(): Promise<void> {
    for (const source of [budget, omissions]) {
      const notice = source.dueNotice();
      if (notice) await notify(notice.text, notice.changes);
    }
  }

  return {
    isReady(run) {
      if (!handover.mayWorkOn(run) || (run.question && isOpen(run.question, clock))) return false;
      // A reminder and a finished run need no model, and a run that the admin has just ruled on owes them an answer.
      const isExempt =
        !policyOf(run).isLimited ||
        run.state === "finishing" ||
        run.firing?.type === "at" ||
        run.approver !== undefined;
      return isExempt || !budget.isSpent(run);
    },

    async work(run, signal, scheduler) {
      if (run.state === "awaitingApproval") advance(run, { type: "expire" });
      const jobs = run.job && (await parts.jobs?.load());
      if (jobs && run.approver) return jobs.acknowledge(run);
      const elsewhere = (await jobs?.hasEnded(run)) ? "done" : await abortable(handover.progressElsewhere(run), signal);
      if (elsewhere === "done") return outcomes.discard(run);
      if (elsewhere === "begun") advance(run, { type: "finish", end: { status: "failed", text: BEGUN_ELSEWHERE } });
      if (run.state !== "finishing") advance(run, { type: "start" });

      const command = commandOf(run);
      if (command?.name === "stop") return stop(run, command.rest, scheduler);
      // The admin's next message in a conversation withdraws its open question.
      for (const other of asksInPlace(run) && run.otherQuestion !== "open" ? journal.runs() : []) {
        if (other.lane !== run.lane || other.state !== "awaitingApproval") continue;
        noteWithdrawal(run);
        await outcomes.finish(other, WITHDRAWN);
        await journal.saveStep(run, signal);
      }

      const result =
        run.end ??
        (await (command || run.toolCall ? abortable(runCommand(run, signal), signal) : pipeline(run, signal)));
      // The run of a message that steered it has taken its place.
      if (!result) return;
      // A job that has met the budget stays as it is, and is ready again on the next day.
      if (!("calls" in result) && result.isOverBudget) return tellWhatIsDue();
      if (!("calls" in result)) advance(run, { type: "finish", end: result });
      await handover.beforeAnswer(run, signal);
      if ("calls" in result) return outcomes.ask(run, result);
      await outcomes.finish(run, result);
      await tellWhatIsDue();
    },
  };
}
