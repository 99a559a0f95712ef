import { abortable } from "@didactyl/util";
import type { Base } from "../base.ts";
import type { Budget } from "../budget.ts";
import { type Command, commandOf } from "../commands/parse.ts";
import type { Journal } from "../journal/journal.ts";
import { ADMIN, type End, type Run } from "../journal/run.ts";
import type { Handover } from "../presence/handover.ts";
import type { Conclusions } from "./conclude.ts";
import type { Omissions } from "./omissions.ts";
import { createScheduler, type Scheduler } from "./scheduler.ts";
import type { Think } from "./think.ts";

const BEGUN_ELSEWHERE =
  "I had begun to act on this in another runtime, or before this one lost its journal, and was cut off. I have " +
  "not repeated it. Check what was done, and send it again if need be.";

export interface RunnerParts {
  journal: Journal;
  budget: Budget;
  omissions: Omissions;
  conclude: Conclusions;
  think: Think;
  handover: Handover;
  /** Whether this runtime may work on the run at all. */
  isOurs(run: Run): boolean;
  obey(command: Command, run: Run, signal: AbortSignal): Promise<End>;
}

/** Takes each run in the journal from where it stands to its answer. */
export function createRunner(
  base: Base,
  { journal, budget, omissions, conclude, think, obey, handover, isOurs }: RunnerParts,
): Scheduler {
  const { clock } = base;
  const scheduler = createScheduler(base, { journal, perform, isReady });

  function isReady(run: Run): boolean {
    if (!isOurs(run) || (run.question && run.question.expiresAt > clock.now())) return false;
    return run.origin === "admin" || run.end !== undefined || run.firing?.type === "at" || !budget.isSpent();
  }

  async function perform(run: Run, signal: AbortSignal): Promise<void> {
    if (run.question) Object.assign(run, { question: undefined, call: { verdict: "expired" } });
    const fate = await abortable(handover.fateOf(run), signal);
    if (fate === "done") return conclude.discard(run);
    if (fate === "begun") run.end = { status: "failed", text: BEGUN_ELSEWHERE };
    const command = commandOf(run);
    if (command?.name === "stop") return stopOthers(run);
    if (run.conversation === ADMIN) {
      const waiting = journal.runs().filter(({ conversation, question }) => conversation === ADMIN && question);
      for (const other of waiting) {
        other.question = undefined;
        await conclude.withdraw(other);
      }
    }
    const result = run.end ?? (await (command ? abortable(obey(command, run, signal), signal) : think(run, signal)));
    if ("action" in result) return conclude.ask(run, result);
    run.end = result;
    await conclude.finish(run, result);
    for (const source of [budget, omissions]) {
      const notice = source.dueNotice();
      if (notice) await conclude.notify(notice.text, notice.changes);
    }
  }

  /** Ends what the admin asked for earlier, and whatever else is under way. */
  async function stopOthers(run: Run): Promise<void> {
    const isEarlier = ({ conversation, position }: Run): boolean => conversation === ADMIN && position < run.position;
    const isUnderWay = (other: Run): boolean => other.origin !== "admin" && scheduler.isRunning(other);
    const targets = stopping.get(run) ?? journal.runs().filter((other) => isEarlier(other) || isUnderWay(other));
    stopping.set(run, targets);
    await scheduler.halt(targets);
    const stopped = targets.filter(({ id }) => journal.get(id));
    const text =
      stopped.length > 1
        ? `Stopped ${stopped.length} runs.`
        : stopped.length
          ? "Stopped."
          : "There was nothing to stop.";
    await conclude.finish(run, { status: "answered", text }, stopped);
  }
  /** Kept in case the answer has to be tried again, by when the halted runs no longer look under way. */
  const stopping = new WeakMap<Run, Run[]>();

  return scheduler;
}
