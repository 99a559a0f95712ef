// Takes a run from the state that it is in to its next outcome. A message goes through the pipeline, and a slash
// command or an `agent.call` is carried out with no model.
import { abortable, type Clock } from "@didactyl/util";
import { isOpen } from "../approvals/question.ts";
import type { RunCommand } from "../commands/commands.ts";
import { commandOf } from "../commands/parse.ts";
import type { Budget } from "../models/budget.ts";
import type { Omissions } from "../models/omissions.ts";
import type { Handover } from "../presence/handover.ts";
import type { Journal } from "./journal.ts";
import type { Notices } from "./notices.ts";
import type { Outcomes } from "./outcomes.ts";
import type { Pipeline } from "./pipeline.ts";
import { policyOf } from "./policy.ts";
import { advance, noteWithdrawal } from "./run.ts";
import type { Scheduler, Worker } from "./scheduler.ts";
import { COMMANDS, type End, type Run } from "./schema.ts";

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
}

export function createWorker(parts: Parts): Worker {
  const { clock, journal, handover, outcomes, pipeline, runCommand, notify, budget, omissions } = parts;
  /** What each /stop halted. If its answer has to be tried again, those runs no longer look under way. */
  const haltedBy = new WeakMap<Run, Run[]>();

  /** Ends what the admin asked for earlier, and whatever else is under way, or else the one run that it names. */
  async function stopOthers(run: Run, scheduler: Scheduler): Promise<void> {
    function isTarget(other: Run): boolean {
      if (run.stops) return other.lane !== COMMANDS && [other.asker?.id, other.approver?.id].includes(run.stops);
      if (!policyOf(other).isAttended) return scheduler.isRunning(other);
      return other.lane !== COMMANDS && other.position < run.position;
    }
    const targets = haltedBy.get(run) ?? journal.runs().filter(isTarget);
    haltedBy.set(run, targets);
    await scheduler.halt(targets);
    const stopped = targets.filter(({ id }) => journal.get(id));
    const text =
      stopped.length > 1
        ? `Stopped ${stopped.length} runs.`
        : stopped.length
          ? "Stopped."
          : "There was nothing to stop.";
    await outcomes.finish(run, { status: "answered", text }, stopped);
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
      const elsewhere = await abortable(handover.progressElsewhere(run), signal);
      if (elsewhere === "done") return outcomes.discard(run);
      if (elsewhere === "begun") advance(run, { type: "finish", end: { status: "failed", text: BEGUN_ELSEWHERE } });
      if (run.state !== "finishing") advance(run, { type: "start" });

      const command = commandOf(run);
      if (command?.name === "stop") return stopOthers(run, scheduler);
      // The admin's next message in a conversation withdraws its open question.
      for (const other of policyOf(run).isAttended && run.otherQuestion !== "open" ? journal.runs() : []) {
        if (other.lane !== run.lane || other.state !== "awaitingApproval") continue;
        noteWithdrawal(run);
        await outcomes.finish(other, WITHDRAWN);
        await journal.saveStep(run, signal);
      }

      const result =
        run.end ??
        (await (command || run.toolCall ? abortable(runCommand(run, signal), signal) : pipeline(run, signal)));
      if (!result) return;
      if (!("calls" in result)) advance(run, { type: "finish", end: result });
      await handover.beforeAnswer(run, signal);
      if ("calls" in result) return outcomes.ask(run, result);
      await outcomes.finish(run, result);
      for (const source of [budget, omissions]) {
        const notice = source.dueNotice();
        if (notice) await notify(notice.text, notice.changes);
      }
    },
  };
}
