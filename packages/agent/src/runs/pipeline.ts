import { type LoopEnd, type Model, runLoop, unansweredCalls } from "@didactyl/core";
import { nameFor } from "@didactyl/skills";
import { abortable, codeOf, messageOf, union } from "@didactyl/util";
import type { ApprovalRequest } from "../approvals/question.ts";
import type { Budget } from "../models/budget.ts";
import { type Models, NO_MODEL } from "../models/models.ts";
import type { Omissions } from "../models/omissions.ts";
import type { Handover } from "../presence/handover.ts";
import type { Planner } from "../prompt/plan.ts";
import type { BuildPrompt } from "../prompt/prompt.ts";
import { createResults, type ResultsParts, withResultsFitted } from "../results/results.ts";
import { RESULT_READ } from "../results/stub.ts";
import type { Uses } from "../services.ts";
import { inRun } from "../threads/names.ts";
import type { Thread, Threads } from "../threads/threads.ts";
import type { Dispatch } from "../tools/dispatch.ts";
import { gateContextOf } from "../tools/gate-context.ts";
import type { Judge } from "../tools/judge.ts";
import { withWholeText } from "./answer.ts";
import { ALL_SHOWN, changeViewFor, SHOW_HIDDEN } from "./attempts.ts";
import type { Journal } from "./journal.ts";
import { noteStreamed } from "./partial-answer.ts";
import { hasThread, policyOf } from "./policy.ts";
import { stuckIn } from "./repeats.ts";
import { addStep, setPlan } from "./run.ts";
import type { End, Plan, Run } from "./schema.ts";
import { createSteering, HELD, steeredPlan, stepsBefore } from "./steering.ts";
import { limitAnswer, withWarnings } from "./turn-limit.ts";

/**
 * Takes a message or a firing to its end, or to a call that needs the admin's word. Gives undefined if a later message's
 * run carries it on. Rejects when `signal` fires, and while storage fails, so that the run is taken up again once there
 * is room.
 */
export type Pipeline = (run: Run, signal: AbortSignal) => Promise<End | ApprovalRequest | undefined>;

interface Parts extends Uses<"pubkey" | "clock" | "people" | "emit" | "redact" | "warn">, Pick<Budget, "metered"> {
  journal: Journal;
  threads: Threads;
  models: Pick<Models, "pick">;
  omissions: Omissions;
  planner: Pick<Planner, "plan">;
  buildPrompt: BuildPrompt;
  dispatch: Dispatch;
  beforeEffect: Handover["beforeEffect"];
  judge: Judge;
  maxTurns: number;
  /** Whether anyone listens to the answer as it is written. */
  isStreamed(): boolean;
  /** Why local storage takes no writes just now. */
  storageError?(): string | undefined;
}

const FAULTS_OF_THE_REQUEST = ["context_overflow", "request_refused", "blank_answer", "response_too_large"];

/** The tools that did their work, which the admin should know of when a run ends badly. */
function workDone(run: Run): string {
  const steps = [...stepsBefore(run), ...run.steps];
  const succeeded = new Set(steps.flatMap((step) => (step.role === "tool" && step.success ? step.callId : [])));
  const calls = steps.flatMap((step) => (step.role === "assistant" && step.calls) || []);
  const names = union(calls.filter(({ id }) => succeeded.has(id)).map(({ name }) => name));
  return names.length > 0 ? `\n\nThese calls did go through: ${names.join(", ")}.` : "";
}

function failure(run: Run, reason: string): End {
  const earlier = run.steered ? "\n\nThat also ended my work on what you asked before." : "";
  const { showsErrors, gate } = policyOf(run);
  const told = showsErrors ? reason + earlier : "I cannot answer just now. Try again later.";
  // In a room too, or the admin would ask for the same thing again.
  return { status: "failed", text: showsErrors || gate === "admin" ? told + workDone(run) : told };
}

export function createPipeline(parts: Parts & ResultsParts): Pipeline {
  const results = createResults(parts);
  const { pubkey, people, emit, redact, warn, journal, threads, models, planner, buildPrompt, maxTurns } = parts;
  const steering = createSteering(parts);

  /** Asks the model and runs its calls, until it asks for none, a call needs approval, or a message steers the run. */
  async function loop(
    run: Run,
    plan: Plan,
    model: Model,
    thread: Thread | undefined,
    signal: AbortSignal,
  ): Promise<LoopEnd["status"] | ApprovalRequest | { next: Run }> {
    let prompt = await buildPrompt(run, plan, model, thread, signal);
    // A run that was about to act reads all that is waiting, before the model is asked again.
    let next = run.steps.length === 0 && (run.steered || run.view === "clean") ? steering.waitingFor(run) : undefined;
    if (next) return { next };
    // A runtime that takes over would find these messages waiting, and do what the first asks without the correction.
    if (run.steered && run.steps.length === 0) await parts.beforeEffect(run, signal);
    function mustWait(): boolean {
      next = steering.waitingFor(run);
      return next !== undefined;
    }
    let request: ApprovalRequest | undefined;
    // A tool may need a signer to say what a call would do, and that must not hold up a stop.
    const judge: Judge = (...calls) => abortable(parts.judge(...calls), signal);
    function onText(text: string): void {
      noteStreamed(run, text);
      emit("text", { ...inRun(run), text: redact(text) });
    }
    const { status } = await runLoop({
      model: parts.metered(model, run),
      prompt: prompt.messages,
      steps: run.steps,
      parameters: plan.parameters,
      cacheKey: nameFor(`${pubkey} ${run.conversation}`),
      maxTurns,
      signal,
      tools: (room) => prompt.tools(room),
      show(whole, steps, room) {
        const { messages, tools } = withResultsFitted(whole, room);
        return { messages: withWarnings(messages, steps, maxTurns), tools };
      },
      isStuck: (steps) => stuckIn(steps) !== undefined,
      async shorten() {
        prompt = await buildPrompt(run, plan, model, thread, signal);
        return prompt.messages;
      },
      async dispatch(call) {
        const gate = gateContextOf(run, people, prompt);
        if (await changeViewFor(run, call, { prompt, gate, judge })) return undefined;
        signal.throwIfAborted();
        if (call.name === SHOW_HIDDEN.name && policyOf(run).isAttended) return ALL_SHOWN;
        if (call.name === RESULT_READ) return results.reopen(run, call, prompt);
        const following = unansweredCalls(run.steps).slice(1);
        const maxBytes = prompt.maxResultBytes;
        const result = await parts.dispatch(run, { ...call, following, maxBytes, mustWait }, gate, signal);
        if (result === HELD) return undefined;
        if (!("calls" in result)) return results.take(run, call, result, prompt, thread !== undefined);
        request = result;
        return undefined;
      },
      async record(step) {
        addStep(run, withWholeText(step));
        // A final answer is recorded with its delivery, in one write.
        if (step.role === "tool" || step.calls?.length) await journal.saveStep(run, signal);
      },
      onOmit: (omission) => parts.omissions.note(model.name, omission),
      onText: parts.isStreamed() ? onText : undefined,
    });
    // What led up to a question is not the start of an answer, and another attempt has other labels.
    if (status === "paused") noteStreamed(run, "");
    if (next) return { next };
    if (status !== "paused" || request) return request ?? status;
    await journal.saveStep(run, signal);
    return loop(run, plan, model, thread, signal);
  }

  return async (run, signal) => {
    try {
      // Match: which skills apply. A run that is resumed keeps the plan that it began with.
      const thread = hasThread(run) ? await threads.open(run.conversation) : undefined;
      const planned = run.plan ?? (await abortable(planner.plan(run, thread, signal), signal));
      if (!planned) return { status: "stopped", text: "The skill was removed before its turn came." };
      const plan = steeredPlan(run, planned);
      if (!run.plan) setPlan(run, plan);
      if (plan.verbatim) return { status: "answered", text: plan.verbatim };

      // Prompt and loop: the model is shown what fits its window, and its calls are run.
      const model = models.pick(plan.llm);
      if (!model) return failure(run, NO_MODEL);
      const status = await loop(run, plan, model, thread, signal);

      // Finish: a pause is returned like an end.
      if (typeof status !== "string") {
        if ("calls" in status) return status;
        await steering.passOn(run, status.next, signal);
        return undefined;
      }
      if (status === "limit") return { status, text: limitAnswer(run, maxTurns, stepsBefore(run)) };
      const text = run.steps.at(-1)?.content ?? "";
      return text.trim() ? { status: "answered", text } : failure(run, "The model gave a blank answer.");
    } catch (error) {
      signal.throwIfAborted();
      if (run.job && codeOf(error) === "budget_spent") return { status: "limit", text: "", isOverBudget: true };
      if (parts.storageError?.()) throw error;
      warn("run_failed", messageOf(error));
      const isOutage = !FAULTS_OF_THE_REQUEST.includes(codeOf(error) ?? "");
      return { ...failure(run, `I could not finish that. ${messageOf(error)}`), isOutage };
    }
  };
}
