import { abortable } from "./clock.ts";
import { DidactylError } from "./error.ts";
import { refusal } from "./execute.ts";
import type {
  AssistantMessage,
  Completion,
  Message,
  Model,
  ModelParameters,
  ModelRequest,
  ToolCall,
  ToolMessage,
  ToolSpec,
} from "./model.ts";
import { shrink } from "./shrink.ts";

export type Step = AssistantMessage | ToolMessage;

export interface LoopOptions {
  model: Model;
  /** System text, earlier exchanges and the user's message. */
  prompt: Message[];
  /** What an earlier attempt at this run recorded. The loop goes on from there. */
  steps?: readonly Step[];
  /** Asked before each request, since a call can change what is offered. */
  tools(): ToolSpec[];
  /** Gives a call's result, or undefined to pause the run before that call. Rejects only to end the run. */
  dispatch(call: ToolCall): Promise<string | undefined>;
  /** Gets each step before anything is done about it. */
  record?(step: Step): void | Promise<void>;
  /** Counts completions. The last one's calls still run. */
  maxTurns: number;
  signal: AbortSignal;
  parameters?: ModelParameters;
  onText?: ModelRequest["onText"];
}

export type LoopEnd = { status: "answered"; text: string } | { status: "limit" | "paused" };

const CUT_OFF = "Your reply hit the token limit, so this call did not run. Try again with less text.";

/** Asks the model and runs its calls, in order, until it asks for none. Keeps no state of its own. */
export async function runLoop(options: LoopOptions): Promise<LoopEnd> {
  const steps = [...(options.steps ?? [])];
  let messages: Message[] = [...options.prompt, ...steps];

  async function add(step: Step): Promise<void> {
    await options.record?.(step);
    steps.push(step);
    messages = [...messages, step];
  }

  async function complete(): Promise<Completion> {
    const { model, parameters, signal, onText } = options;
    for (;;) {
      signal.throwIfAborted();
      try {
        return await abortable(
          model.complete({ ...parameters, messages, tools: options.tools(), signal, onText }),
          signal,
        );
      } catch (error) {
        const smaller = error instanceof DidactylError && error.code === "context_overflow" && shrink(messages);
        if (!smaller) throw error;
        messages = smaller;
      }
    }
  }

  for (;;) {
    const completions = steps.filter((step) => step.role === "assistant");
    const last = completions.at(-1);
    if (last && !last.calls?.length) return { status: "answered", text: last.content };
    for (const call of unansweredCalls(steps)) {
      const content = last?.cutOff ? refusal(CUT_OFF).content : await options.dispatch(call);
      if (content === undefined) return { status: "paused" };
      await add({ role: "tool", callId: call.id, content });
    }
    if (completions.length >= options.maxTurns) return { status: "limit" };
    await add((await complete()).message);
  }
}

/** The calls of the last completion that have no result yet. */
export function unansweredCalls(steps: readonly Step[]): ToolCall[] {
  const at = steps.findLastIndex(({ role }) => role === "assistant");
  const last = steps[at];
  return last?.role === "assistant" ? (last.calls ?? []).slice(steps.length - at - 1) : [];
}
