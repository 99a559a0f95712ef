import {
  type Action,
  actionOf,
  decide,
  execute,
  parseArguments,
  type Registry,
  refusal,
  type Standing,
  type Tool,
  type ToolCall,
  type ToolResult,
  whyClosed,
} from "@didactyl/core";
import { messageOf, union } from "@didactyl/util";
import { closest } from "fastest-levenshtein";
import type { Base } from "../base.ts";
import type { Budget } from "../budget.ts";
import type { Journal } from "../journal/journal.ts";
import type { Run } from "../journal/run.ts";
import type { Subject } from "./question.ts";

const REFUSED = {
  denied: "The admin said no. Do not try this another way.",
  expired: "The admin did not answer in time, which means no.",
};
const UNKNOWN_OUTCOME =
  "The agent was restarted during this call, so it may or may not have had its effect. It was not repeated. " +
  "Check before trying again, or tell the admin.";

interface Call extends ToolCall {
  /** A template's variable may only read. */
  inTemplate?: boolean;
  /** The largest result that the model has room for. */
  maxBytes?: number;
}

/** Gives a call's result, or what the admin must be asked before it can run. */
export type Dispatch = (run: Run, call: Call, standing: Standing, signal: AbortSignal) => Promise<ToolResult | Subject>;

export interface DispatchParts {
  registry: Registry;
  journal: Journal;
  budget: Budget;
  maxOutputBytes: number;
  beforeEffect(run: Run, signal: AbortSignal): Promise<void>;
}

/** Every call passes through here, whether the model, a template or a slash command made it. */
export function dispatcher(
  base: Base,
  { registry, journal, budget, maxOutputBytes, beforeEffect }: DispatchParts,
): Dispatch {
  const { clock, emit, redact } = base;

  function unknownTool(name: string): ToolResult {
    const names = registry.all().map((tool) => tool.name);
    const hint = names.length > 0 ? ` The nearest is ${closest(name.slice(0, 64), names)}.` : "";
    return refusal(`There is no tool called ${name.slice(0, 64)}.${hint}`);
  }

  function perform(
    run: Run,
    tool: Tool,
    input: unknown,
    { maxBytes = Infinity }: Call,
    signal: AbortSignal,
  ): Promise<ToolResult> {
    const call = run.call ?? {};
    async function once<Value>(name: string, produce: () => Value | Promise<Value>): Promise<Value> {
      if (call.memos && Object.hasOwn(call.memos, name)) return call.memos[name] as Value;
      const value = await produce();
      // A call that was stopped or ran out of time must not go on to its effect.
      signal.throwIfAborted();
      if (run.call !== call) throw new Error("The call has ended.");
      call.memos = { ...call.memos, [name]: value ?? null };
      await journal.save([run]);
      return value;
    }
    const limit = Math.min(maxOutputBytes, maxBytes);
    return execute(tool, input, {
      run: run.id,
      signal,
      clock,
      redact,
      once,
      maxOutputBytes: limit,
      labels: run.labels,
    });
  }

  async function settle(run: Run, call: Call, standing: Standing, signal: AbortSignal): ReturnType<Dispatch> {
    const state = run.call ?? {};
    run.call = state;
    const tool = registry.find(call.name);
    if (state.started && !tool?.resumable) return refusal(UNKNOWN_OUTCOME);
    if (!tool) return unknownTool(call.name);
    if (state.verdict && state.verdict !== "approved") return refusal(REFUSED[state.verdict]);
    // Before the arguments are looked at, since working out an effect can itself cost a request.
    const closed = !standing.typed && whyClosed(tool, standing);
    if (closed) return refusal(closed);

    let input: unknown;
    let action: Action | undefined;
    try {
      input = parseArguments(tool, call.arguments);
      if (!state.started) action = await actionOf(tool, input);
    } catch (error) {
      return refusal(redact(messageOf(error)));
    }
    signal.throwIfAborted();
    if (!action) return perform(run, tool, input, call, signal);

    const decision = decide(tool, action, { ...standing, satsLeft: budget.satsLeft() });
    if (call.inTemplate && (action.effect !== "none" || decision.verdict !== "run"))
      return refusal("It does more than read.");
    if (decision.verdict === "refuse") return refusal(decision.reason);
    if (decision.verdict === "ask" && !(state.verdict === "approved" && state.asked === JSON.stringify(action))) {
      run.call = { asked: JSON.stringify(action) };
      return { tool: tool.name, input, action, reason: decision.reason };
    }
    if (action.effect !== "none" && action.effect !== "fetch") {
      await beforeEffect(run, signal);
      signal.throwIfAborted();
      // Another run may have spent meanwhile. Nothing is awaited between this check and the count.
      const { verdict } = decide(tool, action, { ...standing, satsLeft: budget.satsLeft() });
      if (verdict !== decision.verdict) return settle(run, call, standing, signal);
      state.started = true;
      await journal.save([run], action.sats ? budget.spend(action.sats) : {});
    }
    return perform(run, tool, input, call, signal);
  }

  return async (run, call, standing, signal) => {
    const about = { run: run.id, conversation: run.conversation, id: call.id, tool: call.name };
    if (!run.call) emit("call", { ...about, arguments: redact(call.arguments) });
    const began = clock.now();
    const outcome = await settle(run, call, standing, signal);
    if ("action" in outcome) return outcome;
    run.call = undefined;
    run.labels = union(run.labels, outcome.labels);
    if (outcome.labels.length === 2) run.mixed = union(run.mixed, [call.id]);
    emit("result", { ...about, success: outcome.success, result: outcome.content, ms: clock.now() - began });
    return outcome;
  };
}
