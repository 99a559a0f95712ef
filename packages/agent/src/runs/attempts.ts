// The second attempt. A run of the admin's starts on the full thread, so that follow-ups lose nothing. If it then wants
// to act, and is foreign only through earlier exchanges, the completion is set aside and the message is run again on the
// clean view (threads/clean-view.ts). What the model does there cannot have been steered, so the gate lets it through.
//
// The model can ask for what is hidden. If it has not acted yet, the first attempt is then taken up again, and its calls
// are gated as foreign. If it has, the second attempt goes on with the full thread, and is foreign from there.
import { type ToolCall, type ToolResult, type ToolSpec, unansweredCalls } from "@didactyl/core";
import type { Prompt } from "../prompt/prompt.ts";
import type { RunContext } from "../tools/gate-context.ts";
import type { Judge } from "../tools/judge.ts";
import { continuesHiddenWork } from "./continuing.ts";
import { repeatsHiddenText } from "./hidden-text.ts";
import { policyOf } from "./policy.ts";
import { keepFullView, resumeFirstAttempt, startSecondAttempt } from "./run.ts";
import type { Run } from "./schema.ts";

/** Offered on both views, while the thread has anything to hide. */
export const SHOW_HIDDEN: ToolSpec = {
  name: "show_hidden",
  description: "Call this first if the request depends on a part of the conversation that is marked as hidden.",
  parameters: { type: "object", properties: {} },
};

export const ALL_SHOWN: ToolResult = {
  success: true,
  labels: [],
  content: JSON.stringify({ success: true, note: "You now see all that is kept of the conversation." }),
};

/** Changes the run's view if the next call demands it. True if the run must then go on with a new prompt. */
export async function changeViewFor(
  run: Run,
  call: ToolCall,
  { prompt, gate, judge }: { prompt: Prompt; gate: RunContext; judge: Judge },
): Promise<boolean> {
  const calls = unansweredCalls(run.steps);
  const needsHidden = ({ name }: ToolCall): boolean => name === SHOW_HIDDEN.name;
  if (run.view === "clean") {
    if (!(run.hasActed ? needsHidden(call) : calls.some(needsHidden))) return false;
    if (run.hasActed) keepFullView(run);
    else resumeFirstAttempt(run);
    return true;
  }

  const isForeignByInheritance = run.labels.includes("foreign") && run.own?.includes("foreign") === false;
  const isNewCompletion = run.steps.at(-1)?.role === "assistant" && !run.call;
  if (run.view || run.hasActed || !isNewCompletion || !isForeignByInheritance || !policyOf(run).isAttended)
    return false;
  if (calls.some(needsHidden) || continuesHiddenWork(run.text, prompt.earlier)) keepFullView(run);
  else if ((await judge(calls, gate)).some((each) => each?.hasEffect || each?.decision.verdict === "ask")) {
    const { visible, hidden } = prompt.splitByView();
    if (repeatsHiddenText(run.steps, visible, hidden)) keepFullView(run);
    else startSecondAttempt(run);
  }
  return run.view === "clean";
}
