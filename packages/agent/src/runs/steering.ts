// Steering: a DM that the admin sends during their run reaches the model before that run's next effect.
//
// 1. The message is recorded as a queued run like any other, with a note of which run it steers (intake/steering.ts).
//    If that run ends with no further effect, nothing more happens, and the message is answered in its turn.
// 2. Otherwise the call that would have an effect, or would ask, is held. What the run has done becomes an exchange that
//    ends in a fixed line, so that the roles still alternate.
// 3. In one write, the new message's run takes that exchange, the labels and the place in the queue, and the old run
//    leaves the journal. So after a crash there are either two runs or one, and each message is in exactly one.
// 4. Its answer names every message that it took over, and all the exchanges then join the thread.
//
// The new run has its own quote, attachments and attempts, as any run has. If the old one had read foreign text, that
// counts as its own, since the clean view would hide the very work that it carries on.
import { refusal, type Step, type ToolResult } from "@didactyl/core";
import { union } from "@didactyl/util";
import { earlier } from "../intake/record.ts";
import type { Uses } from "../services.ts";
import { exchangeOf, showsPrivate } from "../threads/exchange.ts";
import type { Journal } from "./journal.ts";
import { carryOn, idsOf } from "./run.ts";
import type { End, Plan, Run, StoredRun } from "./schema.ts";

/** After this many calls were held in a row, the next one runs, so that a stream of messages cannot starve a run. */
const MAX_HOLDS = 5;
/** A run takes in this many messages at most, so that it comes to an answer. */
const MAX_MESSAGES = 20;

const NOT_RUN =
  "It did not run, because the admin has sent a new message. Read that, then call again if it is still wanted.";
const PAUSED: End = {
  status: "answered",
  text: "[I paused here to read your next message. This request is still open, and my next answer covers both.]",
};

/** What the dispatcher gives for a call that it holds. */
export const HELD: ToolResult = refusal(NOT_RUN);

export interface Steering {
  /** The oldest message that this run is to read before its next effect. */
  waitingFor(run: Run): Run | undefined;
  /** Ends `run`, and has `next` carry on its work. */
  passOn(run: Run, next: Run, signal: AbortSignal): Promise<void>;
}

/** The skills that the earlier messages called up stay in force, but their templates are not put around a correction. */
export function steeredPlan({ steered, text }: Run, plan: Plan): Plan {
  const callsUpNoSkill = steered && (plan.skills ?? []).every((skill) => steered.skills.includes(skill));
  return callsUpNoSkill ? { ...plan, user: text } : plan;
}

/** The calls and results of the runs that it carries on, without the lines that end them. */
export const stepsBefore = ({ steered }: Run): Step[] =>
  (steered?.exchanges ?? []).flatMap(({ steps }) => steps.slice(0, -1));

const holdsOf = (run: Run): number => (run.hasActed ? 0 : (run.steered?.holds ?? 0));

export function createSteering(parts: Uses<"clock" | "emit" | "redact"> & { journal: Journal }): Steering {
  const { clock, emit, redact, journal } = parts;

  /** The fields that `next` takes over from `run`. */
  function inheritanceOf(run: Run, next: Run): Partial<StoredRun> {
    const hasSteps = run.steps.length > 0;
    // Until the model has written something, nothing of the thread is in the exchange.
    const labels = hasSteps ? run.labels : (run.own ?? run.labels);
    const exchange = exchangeOf({ ...run, labels, text: redact(run.text) }, PAUSED, clock.now(), NOT_RUN);
    const rendered = run.plan && run.plan.user !== run.text ? redact(run.plan.user) : undefined;
    return {
      state: "running",
      position: run.position,
      labels: union(next.labels, labels),
      own: union(next.labels, labels),
      sawPrivate: showsPrivate(next) || showsPrivate(run),
      allowedInRun: run.allowedInRun,
      otherQuestion: run.otherQuestion ?? next.otherQuestion,
      expiresAt: earlier(next.expiresAt, run.expiresAt),
      asker: next.asker && { ...next.asker, expiresAt: earlier(next.asker.expiresAt, run.asker?.expiresAt) },
      steered: {
        exchanges: [...(run.steered?.exchanges ?? []), { ...exchange, rendered, isCarriedOn: true }],
        unanswered: [...(run.steered?.unanswered ?? []), ...(run.asker && !run.isAnswered ? [run.asker] : [])],
        skills: run.plan?.skills ?? [],
        holds: holdsOf(run) + Number(hasSteps),
      },
    };
  }

  return {
    waitingFor(run) {
      const ids = idsOf(run);
      if (ids.length >= MAX_MESSAGES || (run.steps.length > 0 && holdsOf(run) >= MAX_HOLDS)) return undefined;
      return journal.runs().find((each) => each !== run && each.state === "queued" && ids.includes(each.steers ?? ""));
    },
    async passOn(run, next, signal) {
      const inherited = inheritanceOf(run, next);
      await journal.saveStep({ ...next, ...inherited }, signal, { changes: journal.removal(run) });
      carryOn(next, inherited);
      journal.forget(run);
      emit("change", { what: "history" });
    },
  };
}
