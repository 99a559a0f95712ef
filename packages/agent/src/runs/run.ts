// A run's states, and all that can happen to it. Everywhere else a run is read-only.
//
//   queued ──start──▶ running ──ask──▶ awaitingApproval ──verdict, expire──▶ queued
//
// `finish` leads from any of these to `finishing`, where only the answer is left to deliver. Once that is recorded,
// the run leaves the journal. A run that is interrupted stays `running`, and starts again from its last recorded step.
import type { Label, Step, ToolResult } from "@didactyl/core";
import { union } from "@didactyl/util";
import type { MessageRef } from "../channels/channel.ts";
import { policyOf } from "./policy.ts";
import type { CallProgress, End, Plan, Question, Run, StoredRun } from "./schema.ts";

export type Transition =
  | { type: "start" }
  | { type: "ask"; question: Question }
  /** `by` is the admin's message, which the run's next words will answer. */
  | { type: "verdict"; verdict: "approve" | "allow" | "deny"; by: MessageRef }
  | { type: "expire" }
  | { type: "finish"; end: End };

const ALLOWED_FROM: Record<Transition["type"], Run["state"][]> = {
  start: ["queued", "running"],
  ask: ["running"],
  verdict: ["awaitingApproval"],
  expire: ["awaitingApproval"],
  finish: ["queued", "running", "awaitingApproval", "finishing"],
};

function change(run: Run, fields: Partial<StoredRun>): void {
  Object.assign(run, fields);
}

function fieldsAfter(run: Run, transition: Transition): Partial<StoredRun> {
  if (!ALLOWED_FROM[transition.type].includes(run.state))
    throw new Error(`A run that is ${run.state} cannot ${transition.type}.`);
  switch (transition.type) {
    case "start":
      return { state: "running" };
    case "ask":
      return { state: "awaitingApproval", question: transition.question, approver: undefined };
    case "verdict": {
      const { verdict, by } = transition;
      const allowed =
        verdict === "allow" && run.question?.allowable ? union(run.allowed, [run.question.tool]) : run.allowed;
      const call = { ...run.call, verdict: verdict === "deny" ? "denied" : "approved" } as const;
      return {
        state: "queued",
        question: undefined,
        call,
        allowed,
        isAnswered: undefined,
        [policyOf(run).isAttended ? "asker" : "approver"]: by,
      };
    }
    case "expire":
      return { state: "queued", question: undefined, call: { verdict: "expired" }, isAnswered: true };
    case "finish":
      return { state: "finishing", question: undefined, end: transition.end };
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

// What a run gathers while it is running. Labels are only ever added.

export function addLabels(run: Run, ...labels: (readonly Label[])[]): void {
  change(run, { labels: union(run.labels, ...labels) });
}

export function addStep(run: Run, step: Step): void {
  change(run, { steps: [...run.steps, step] });
  if (step.role === "assistant" && step.foreign) addLabels(run, ["foreign"]);
}

export const setPlan = (run: Run, plan: Plan): void => change(run, { plan });
export const setAttached = (run: Run, attached: string): void => change(run, { attached });
export const markBegun = (run: Run): void => change(run, { begun: true });
export const setCall = (run: Run, call: CallProgress): void => change(run, { call });

export function endCall(run: Run, id: string, { labels }: ToolResult): void {
  const isMixed = labels.includes("foreign") && labels.includes("private");
  change(run, { call: undefined, mixed: isMixed ? union(run.mixed, [id]) : run.mixed });
  addLabels(run, labels);
}
