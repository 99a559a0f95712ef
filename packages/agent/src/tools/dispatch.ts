// Every call passes through here, whether the model, a template, a slash command or `agent.call` made it. It is
// checked, put to the gate, journalled as started if it has an effect, and run.
import {
  type Action,
  actionOf,
  decide,
  execute,
  refusal,
  type Tool,
  type ToolCall,
  type ToolResult,
  whyClosed,
} from "@didactyl/core";
import { abortable, elapsed, messageOf } from "@didactyl/util";
import { closest } from "fastest-levenshtein";
import type { ApprovalRequest } from "../approvals/question.ts";
import { withoutTokens } from "../credit/tokens.ts";
import type { Budget } from "../models/budget.ts";
import type { Handover } from "../presence/handover.ts";
import type { Journal } from "../runs/journal.ts";
import { policyOf } from "../runs/policy.ts";
import { endCall, setCall, startCall } from "../runs/run.ts";
import type { Run } from "../runs/schema.ts";
import { HELD } from "../runs/steering.ts";
import type { Uses } from "../services.ts";
import { inRun } from "../threads/names.ts";
import { approvedPreparation, requestApproval } from "./approval-request.ts";
import type { RunContext } from "./gate-context.ts";
import { changesSomething, type Judge } from "./judge.ts";
import type { Toolbox } from "./toolbox.ts";

const REFUSED = {
  denied: "The admin said no. Do not try this another way.",
  expired: "The admin did not answer in time, which means no.",
};
const NOT_ASKED = "This needs an approval that cannot be asked for just now, so it did not run.";
const UNKNOWN_OUTCOME =
  "The agent was restarted during this call, so it may or may not have had its effect. It was not repeated. " +
  "Check before trying again, or tell the admin.";
const NOT_COUNTED = "Nothing was paid: no relay could store that it counts against the daily cap. Try again later.";
const NOT_FOR_A_ROOM = "The call failed, or its result is private. No details are given in a room.";

/** An error can name anything of the admin's, and so can a tool that turns out to read more than it declared. */
const fitFor = (run: Run, result: ToolResult): ToolResult =>
  run.asker?.room && (!result.success || result.labels.includes("private")) ? refusal(NOT_FOR_A_ROOM) : result;

interface Call extends ToolCall {
  /** A template's variable may only read. */
  inTemplate?: boolean;
  /** The calls after it in the same completion, which one question is to cover too. */
  following?: ToolCall[];
  /** The largest result that the model has room for. */
  maxBytes?: number;
  /** Whether the model has a message to read first. If so, a call that would act or ask gives `HELD`. */
  mustWait?(): boolean;
}

/** Gives a call's result, or what the admin must be asked before it can run. */
export type Dispatch = (
  run: Run,
  call: Call,
  context: RunContext,
  signal: AbortSignal,
) => Promise<ToolResult | ApprovalRequest>;

interface Parts extends Uses<"clock" | "emit" | "redact">, Pick<Handover, "beforeEffect"> {
  toolbox: Toolbox;
  judge: Judge;
  journal: Journal;
  budget: Pick<Budget, "satsLeft" | "spend"> & Partial<Pick<Budget, "announce">>;
  maxOutputBytes: number;
  /** Whether this run may put a question to the admin now. By default it may. */
  mayAsk?(run: Run): boolean;
  /** Why local storage takes no writes just now. */
  storageError?(): string | undefined;
}

export function createDispatch({
  clock,
  emit,
  redact,
  beforeEffect,
  toolbox,
  judge,
  journal,
  budget,
  maxOutputBytes,
  mayAsk = () => true,
  storageError,
}: Parts): Dispatch {
  const { registry } = toolbox;

  function unknownTool(run: Run, name: string, context: RunContext): ToolResult {
    const advice = context.origin === "admin" && !run.asker?.room && toolbox.notSetUp().get(name);
    if (advice) return refusal(advice);
    const names = registry.all().flatMap((tool) => (!context.typed && whyClosed(tool, context) ? [] : tool.name));
    const hint = names.length > 0 ? ` The nearest is ${closest(name.slice(0, 64), names)}.` : "";
    return refusal(`There is no tool called ${name.slice(0, 64)}.${hint}`);
  }

  async function perform(run: Run, tool: Tool, input: unknown, call: Call, signal: AbortSignal): Promise<ToolResult> {
    let hasEnded = false;
    async function once<Value>(name: string, produce: () => Value | Promise<Value>): Promise<Value> {
      if (!hasEnded && run.call?.memos && Object.hasOwn(run.call.memos, name)) return run.call.memos[name] as Value;
      const value = await produce();
      // A call that was stopped or ran out of time must not go on to its effect.
      signal.throwIfAborted();
      if (hasEnded) throw new Error("The call has ended.");
      setCall(run, { ...run.call, memos: { ...run.call?.memos, [name]: value ?? null } });
      await journal.saveStep(run, signal, { durable: true });
      if (hasEnded) throw new Error("The call has ended.");
      return value;
    }
    const limit = Math.min(maxOutputBytes, call.maxBytes ?? maxOutputBytes);
    try {
      const result = await execute(tool, input, {
        run: run.id,
        sender: run.asker?.from || run.firing?.sender,
        conversation: run.conversation,
        ...(run.job && { isBackground: true }),
        approved: approvedPreparation(run)?.prepared,
        signal,
        clock,
        redact,
        once,
        maxOutputBytes: limit,
        labels: run.labels,
      });
      return fitFor(run, result);
    } finally {
      hasEnded = true;
    }
  }

  /** Whether other runtimes will count this payment, or need not, because the admin has allowed it in any case. */
  async function isAnnounced(run: Run, sats: number, isAllowed = false): Promise<boolean> {
    const announced = budget.announce?.(`${run.id} ${run.steps.length}`, sats, isAllowed) ?? Promise.resolve();
    return announced.then(
      () => true,
      () => isAllowed,
    );
  }

  const judgeAndRun: Dispatch = async (run, call, context, signal) => {
    const { started, verdict, asked } = run.call ?? {};
    const tool = registry.find(call.name);
    if (started && !tool?.resumable) return refusal(UNKNOWN_OUTCOME);
    // The public, or a room, is not to learn which other tools there are.
    const isHidden = policyOf(run).isPublic || run.asker?.room;
    if (!tool || (isHidden && whyClosed(tool, context))) return unknownTool(run, call.name, context);
    if (verdict && verdict !== "approved") return refusal(REFUSED[verdict]);
    // Before the arguments are looked at, since working out an effect can itself cost a request.
    const closed = !context.typed && whyClosed(tool, context);
    if (closed) return refusal(closed);

    let input: unknown;
    let action: Action | undefined;
    try {
      input = await abortable(toolbox.argumentsOf(tool, call.arguments), signal);
      // What was shown stands. Worked out again, "in an hour" would be another time.
      const shown = approvedPreparation(run);
      if (!started)
        action = shown && !shown.mayGoStale ? shown : await abortable(actionOf(tool, input, context), signal);
      if (action && shown && action.prepared === undefined) setCall(run, {});
    } catch (error) {
      signal.throwIfAborted();
      const result = refusal(redact(messageOf(error)));
      // A fault in the arguments tells only what the schema does.
      return input === undefined ? result : fitFor(run, result);
    }
    signal.throwIfAborted();
    if (!action) return perform(run, tool, input, call, signal);

    const decision = decide(tool, action, { ...context, satsLeft: budget.satsLeft() });
    if (call.inTemplate && (action.effect !== "none" || decision.verdict !== "run"))
      return refusal("It does more than read.");
    if (decision.verdict === "refuse") return refusal(decision.reason);
    if ((decision.verdict === "ask" || changesSomething(action)) && call.mustWait?.()) return HELD;
    if (decision.verdict === "ask" && !(verdict === "approved" && asked === JSON.stringify(action))) {
      if (!mayAsk(run)) return refusal(NOT_ASKED);
      const first = { tool, input, action, decision, hasEffect: changesSomething(action) };
      const following = await abortable(judge(call.following ?? [], context, first), signal);
      signal.throwIfAborted();
      return requestApproval(run, first, following);
    }
    if (changesSomething(action)) {
      await beforeEffect(run, signal);
      signal.throwIfAborted();
      if (action.sats && !(await isAnnounced(run, action.sats, decision.verdict === "ask" || context.typed)))
        return refusal(NOT_COUNTED);
      signal.throwIfAborted();
      // Those waits can be long.
      if (call.mustWait?.()) return HELD;
      // Another run may have spent meanwhile. Nothing is awaited between this check and the count.
      const now = decide(tool, action, { ...context, satsLeft: budget.satsLeft() });
      if (now.verdict !== decision.verdict) return judgeAndRun(run, call, context, signal);
      startCall(run);
      // On the disk itself, or a power cut could make the run forget the effect and repeat it.
      await journal.saveStep(run, signal, { durable: true, changes: action.sats ? budget.spend(action.sats) : {} });
    }
    return perform(run, tool, input, call, signal);
  };

  return async (run, call, context, signal) => {
    const about = { ...inRun(run), id: call.id, tool: call.name };
    if (!run.call) {
      setCall(run, run.laterCalls?.[run.steps.length] ?? {});
      emit("call", { ...about, arguments: withoutTokens(redact(call.arguments)) });
    }
    const began = elapsed(clock);
    let outcome = await judgeAndRun(run, call, context, signal);
    // A full disk is not the call's fault. One that can go on after a crash goes on once there is room.
    const isHeldUp = !("calls" in outcome) && !outcome.success && storageError?.();
    if (isHeldUp && registry.find(call.name)?.resumable) {
      await journal.saveStep(run, signal);
      outcome = await judgeAndRun(run, call, context, signal);
    }
    if ("calls" in outcome) return outcome;
    endCall(run, call.id, outcome);
    emit("result", {
      ...about,
      success: outcome.success,
      result: outcome.content,
      ms: Math.round(elapsed(clock) - began),
    });
    return outcome;
  };
}
