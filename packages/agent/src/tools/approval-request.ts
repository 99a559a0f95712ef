import { type Action, allowanceFor } from "@didactyl/core";
import type { ApprovalRequest, AskedCall } from "../approvals/question.ts";
import { policyOf } from "../runs/policy.ts";
import { setCall, setLaterCalls } from "../runs/run.ts";
import type { CallProgress, Run } from "../runs/schema.ts";
import type { Judgement } from "./judge.ts";

function askedCallOf(run: Run, { tool, input, action, decision }: Judgement): AskedCall {
  const allowance = allowanceFor(action);
  // An unattended run has no thread of the admin's that an allowance could last for.
  const isOffered = allowance === "run" || policyOf(run).isAttended;
  const reason = decision.verdict === "ask" ? decision.reason : "";
  return { tool: tool.name, input, action, reason, allowance: isOffered ? allowance : undefined };
}

function progressOf({ tool, action, allowance }: AskedCall): CallProgress {
  return { asked: JSON.stringify(action), allows: allowance && { tool, until: allowance } };
}

/** The action that the admin approved for the call in hand, if it is one with a `prepared` value. */
export function approvedPreparation({ call }: Run): Action | undefined {
  // `progressOf` wrote it.
  const action: Action | undefined = call?.verdict === "approved" && call.asked ? JSON.parse(call.asked) : undefined;
  return action?.prepared === undefined ? undefined : action;
}

/**
 * Gathers the call that must ask, and those after it in its completion that would ask too. It notes in the run exactly
 * what is shown, so that a yes covers nothing else.
 */
export function requestApproval(run: Run, first: Judgement, following: (Judgement | undefined)[]): ApprovalRequest {
  const calls: ApprovalRequest["calls"] = [askedCallOf(run, first)];
  const later = Object.fromEntries(Object.entries(run.laterCalls ?? {}).filter(([, { verdict }]) => verdict));
  for (const [index, judgement] of following.entries()) {
    if (judgement?.decision.verdict !== "ask") continue;
    // An earlier call may change what this one rests on, and the question would then show what is never done.
    if (judgement.action.mayGoStale && calls.some(({ action }) => action.mayGoStale)) continue;
    const [call, at] = [askedCallOf(run, judgement), run.steps.length + 1 + index];
    // It was ruled on with an earlier question.
    if (later[at]?.verdict && later[at].asked === progressOf(call).asked) continue;
    later[at] = progressOf(call);
    calls.push(call);
  }
  setCall(run, progressOf(calls[0]));
  setLaterCalls(run, later);
  return { calls };
}
