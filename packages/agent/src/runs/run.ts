// A run's states, and all that can happen to it. Everywhere else a run is read-only.
//
//   queued ──start──▶ running ──ask──▶ awaitingApproval ──verdict, expire──▶ queued
//
// `finish` leads from any of these to `finishing`, where only the answer is left to deliver. Once that is recorded,
// the run leaves the journal. A run that is interrupted stays `running`, and starts again from its last recorded step.
// A queued run whose message steers another becomes `running` in that one's place (steering.ts).
import type { Label, Step, ToolResult } from "@didactyl/core";
import { union } from "@didactyl/util";
import type { MessageRef } from "../channels/channel.ts";
import { type Exchange, showsPrivate } from "../threads/exchange.ts";
import { policyOf } from "./policy.ts";
import { type Ruling, rulingsAfter } from "./rulings.ts";
import type { CallProgress, End, Plan, Question, Reading, Run, StoredRun } from "./schema.ts";

export type Transition =
  | { type: "start" }
  | { type: "ask"; question: Question }
  /** `by` is the admin's message, which the run's next words will answer. */
  | { type: "verdict"; verdict: "approve" | "allow" | "deny"; by: MessageRef }
  | { type: "expire" }
  /** A job has answered the verdict, and its next words are a notice. */
  | { type: "acknowledge" }
  | { type: "finish"; end: End };

const ALLOWED_FROM: Record<Transition["type"], Run["state"][]> = {
  start: ["queued", "running"],
  ask: ["running"],
  verdict: ["awaitingApproval"],
  expire: ["awaitingApproval"],
  acknowledge: ["queued"],
  finish: ["queued", "running", "awaitingApproval", "finishing"],
};

const ENDINGS = { approve: "approved", allow: "allowed", deny: "denied" } as const;

function change(run: Run, fields: Partial<StoredRun>): void {
  Object.assign(run, fields);
}

/** The run after a ruling on its question. That covers the calls that the question showed, and no others. */
function ruled(run: Run, ending: Exclude<Ruling["ending"], "withdrawn">): Partial<StoredRun> {
  const { call, laterCalls = {} } = run;
  const verdict = ending === "allowed" ? "approved" : ending;
  const later = Object.entries(laterCalls).map(([at, each]) => [at, { verdict, ...each }]);
  return {
    state: "queued",
    question: undefined,
    call: { ...call, verdict },
    laterCalls: Object.fromEntries(later),
    rulings: rulingsAfter(run, ending),
  };
}

function fieldsAfter(run: Run, transition: Transition): Partial<StoredRun> {
  if (!ALLOWED_FROM[transition.type].includes(run.state))
    throw new Error(`A run that is ${run.state} cannot ${transition.type}.`);
  switch (transition.type) {
    case "start":
      return { state: "running" };
    case "ask":
      return {
        state: "awaitingApproval",
        question: transition.question,
        approver: undefined,
        otherQuestion: undefined,
        steered: run.steered && { ...run.steered, unanswered: [] },
      };
    case "verdict": {
      const { verdict, by } = transition;
      const asked = [run.call, ...Object.values(run.laterCalls ?? {}).filter((call) => !call.verdict)];
      // A question from the first release says only that its one tool can be allowed.
      const older = run.question?.allowable && !run.question.tools ? { tool: run.question.tool, until: "thread" } : [];
      const allows = verdict === "allow" ? [older, ...asked.map((call) => call?.allows ?? [])].flat() : [];
      const allowedUntil = (end: string): string[] => allows.flatMap(({ tool, until }) => (until === end ? tool : []));
      return {
        ...ruled(run, ENDINGS[verdict]),
        allowed: allows.length > 0 ? union(run.allowed, allowedUntil("thread")) : run.allowed,
        allowedInRun: union(run.allowedInRun, allowedUntil("run")),
        isAnswered: undefined,
        [policyOf(run).isAttended ? "asker" : "approver"]: by,
      };
    }
    case "expire":
      return { ...ruled(run, "expired"), isAnswered: true };
    case "acknowledge":
      return { approver: undefined };
    case "finish":
      return { state: "finishing", question: undefined, rulings: rulingsAfter(run, "withdrawn"), end: transition.end };
  }
}

export function advance(run: Run, transition: Transition): void {
  change(run, fieldsAfter(run, transition));
}

/** For a transition that must not be acted on before it is durable: `write` gets the run as it will be. */
export async function advanceOnceWritten<Value>(
  run: Run,
  transition: Transition,
  write: (next: Run) => Promise<Value>,
): Promise<Value> {
  const fields = fieldsAfter(run, transition);
  const written = await write({ ...run, ...fields });
  // It may have been stopped during the write.
  if (run.state !== "finishing") change(run, fields);
  return written;
}

// What a run gathers while it is running. Labels are only ever added, unless a whole attempt is left behind.

/** For what the run reads itself. */
export function addLabels(run: Run, labels: readonly Label[]): void {
  change(run, { labels: union(run.labels, labels), own: run.own && union(run.own, labels) });
}

/** For what a tool or an attachment gives. */
export function addResultLabels(run: Run, labels: readonly Label[]): void {
  addLabels(run, labels);
  if (labels.includes("private")) change(run, { sawPrivate: true });
}

/** For the earlier exchanges that the run is shown. */
export function inheritLabels(run: Run, exchanges: Exchange[]): void {
  const labels = union(run.labels, ...exchanges.map((each) => each.labels));
  change(run, { labels, sawPrivate: showsPrivate(run) || exchanges.some(showsPrivate) });
}

export function addStep(run: Run, step: Step): void {
  change(run, { steps: [...run.steps, step] });
  if (step.role === "assistant" && step.foreign) addLabels(run, ["foreign"]);
}

export const setAttached = (run: Run, attached: string): void => change(run, { attached });
export const noteWithdrawal = (run: Run): void => change(run, { otherQuestion: "withdrawn" });
export const markBegun = (run: Run): void => change(run, { begun: true });
export const setCall = (run: Run, call: CallProgress): void => change(run, { call });
export const startCall = (run: Run): void => change(run, { call: { ...run.call, started: true }, hasActed: true });
export const setLaterCalls = (run: Run, laterCalls: Run["laterCalls"]): void => change(run, { laterCalls });

export function setPageChange(run: Run, text: string): void {
  change(run, { text, hasPageChange: true });
  addLabels(run, ["foreign"]);
}

export function setEventText(run: Run, text: string): void {
  change(run, { text, firing: run.firing && { ...run.firing, event: undefined } });
}

export function setPlan(run: Run, plan: Plan): void {
  const { own = run.labels, mixed } = run;
  // Only a template's results are in sight so far, apart from the thread and what the message quotes.
  change(run, { plan, planned: { labels: own, own, sawPrivate: run.sawPrivate, mixed, steps: [] } });
}

export function endCall(run: Run, id: string, { labels }: ToolResult): void {
  const isMixed = labels.includes("foreign") && labels.includes("private");
  change(run, { call: undefined, mixed: isMixed ? union(run.mixed, [id]) : run.mixed });
  addResultLabels(run, labels);
}

// Steering, as steering.ts describes it.

/** The ids of the runs that it carries on, and then its own. */
export const idsOf = ({ id, steered }: Run): string[] => [...(steered?.exchanges ?? []).map((each) => each.id), id];
/** The messages that its next words answer, oldest first. */
export const askersOf = ({ asker, steered }: Run): MessageRef[] => [steered?.unanswered ?? [], asker ?? []].flat();
export const carryOn = (run: Run, inherited: Partial<StoredRun>): void => change(run, inherited);

/** For a run some of whose messages another runtime has answered. */
export function answerOnly(run: Run, askers: MessageRef[]): void {
  change(run, { asker: askers.at(-1), steered: run.steered && { ...run.steered, unanswered: askers.slice(0, -1) } });
}

// Its attempts, as attempts.ts describes them.

const readingOf = ({ labels, own, sawPrivate, steps, mixed, rulings }: Readonly<Reading>): Reading => ({
  labels,
  own,
  sawPrivate,
  steps,
  mixed,
  rulings,
});

export function startSecondAttempt(run: Run): void {
  if (run.planned) change(run, { ...readingOf(run.planned), view: "clean", firstAttempt: readingOf(run) });
}

/** Drops the second attempt, with any ruling that was given for its calls. */
export function resumeFirstAttempt(run: Run): void {
  const rulings = { call: undefined, laterCalls: undefined, allowed: undefined, allowedInRun: undefined };
  change(run, { ...readingOf(run.firstAttempt ?? run), ...rulings });
  keepFullView(run);
}

export const keepFullView = (run: Run): void => change(run, { view: "full", firstAttempt: undefined });
export const keepCleanView = (run: Run): void => change(run, { view: "clean" });
