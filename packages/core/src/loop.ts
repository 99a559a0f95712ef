import { abortable, codeOf } from "@didactyl/util";
import { fit } from "./fit.ts";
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
import { refusal } from "./refusal.ts";
import { tokensOfRequest } from "./tokens.ts";
import { unansweredCalls } from "./unanswered.ts";

export type Step = AssistantMessage | ToolMessage;

type Request = Pick<ModelRequest, "messages" | "tools">;

export interface LoopOptions {
  model: Model;
  /** System text, earlier exchanges and the user's message. */
  prompt: Message[];
  /** What an earlier attempt at this run recorded. The loop goes on from there. */
  steps?: readonly Step[];
  /** Gives the prompt anew after the model found a request too long. Whatever is still too long is then cut. */
  shorten?(): Promise<Message[]>;
  /** Asked before each request, since a call can change what is offered. `room` is that of the model's window. */
  tools(room?: number): ToolSpec[];
  /** Gives what is sent in place of a request, whose messages end with `steps`. Nothing that it changes is recorded. */
  show?(request: Request, steps: readonly Step[], room?: number): Request;
  /** Gives a call's result, or undefined to pause the run before that call. Rejects only to end the run. */
  dispatch(call: ToolCall): Promise<string | Omit<ToolMessage, "role" | "callId"> | undefined>;
  /** Gets each step before anything is done about it. */
  record?(step: Step): void | Promise<void>;
  /** Counts completions. The last one's calls still run. */
  maxTurns: number;
  /** Asked when a turn's calls have their results. True ends the run as `maxTurns` does. */
  isStuck?(steps: readonly Step[]): boolean;
  signal: AbortSignal;
  parameters?: ModelParameters;
  cacheKey?: ModelRequest["cacheKey"];
  onText?: ModelRequest["onText"];
  onOmit?: ModelRequest["onOmit"];
}

export type LoopEnd = { status: "answered"; text: string } | { status: "limit" | "paused" };

const CUT_OFF = "Your reply hit the token limit, so this call did not run. Try again with less text.";
const NO_ROOM = "The model's window has no room for that beside a message so long.";

/**
 * Asks the model and runs its calls, in order, until it asks for none. Keeps no state of its own.
 *
 * @example
 * const prompt = [{ role: "user" as const, content: "Roll a die." }];
 * const end = await runLoop({ model, prompt, tools: () => [specOf(roll)], dispatch, maxTurns: 10, signal });
 */
export async function runLoop(options: LoopOptions): Promise<LoopEnd> {
  const steps = [...(options.steps ?? [])];
  let { prompt } = options;
  /** For a model that overflows and does not know its window. It holds for the rest of the run. */
  let guessedRoom: number | undefined;

  async function add(step: Step): Promise<void> {
    await options.record?.(step);
    steps.push(step);
  }

  async function complete(): Promise<Completion> {
    const { model, parameters, signal, cacheKey, onText, onOmit } = options;
    let overflow: { error: unknown; tokens: number } | undefined;
    for (;;) {
      signal.throwIfAborted();
      const window = model.window && (await abortable(model.window(), signal));
      if (overflow && !(window && window.room < overflow.tokens)) guessedRoom = Math.floor(overflow.tokens * 0.6);
      const room = guessedRoom === undefined ? window?.room : Math.min(guessedRoom, window?.room ?? guessedRoom);
      const plain = { messages: [...prompt, ...steps], tools: options.tools(room) };
      const whole = options.show?.(plain, steps, room) ?? plain;
      const request = room === undefined ? whole : fit(whole, room);
      if (overflow && tokensOfRequest(request) >= overflow.tokens) throw overflow.error;
      try {
        const completing = model.complete({ ...parameters, ...request, signal, cacheKey, onText, onOmit });
        const completion = await abortable(completing, signal);
        for (const { name } of whole.tools.slice(request.tools.length))
          onOmit?.({ kind: "tool", name, reason: NO_ROOM, isTemporary: true });
        return completion;
      } catch (error) {
        if (codeOf(error) !== "context_overflow") throw error;
        overflow = { error, tokens: tokensOfRequest(request) };
        prompt = (await options.shorten?.()) ?? prompt;
      }
    }
  }

  for (;;) {
    const completions = steps.filter((step) => step.role === "assistant");
    const last = completions.at(-1);
    if (last && !last.calls?.length) return { status: "answered", text: last.content };
    for (const call of unansweredCalls(steps)) {
      const result = last?.cutOff ? refusal(CUT_OFF) : await options.dispatch(call);
      if (result === undefined) return { status: "paused" };
      const { content, success, kept, shown }: Omit<ToolMessage, "role" | "callId"> =
        typeof result === "string" ? { content: result } : result;
      const facts = { ...(success !== undefined && { success }), ...(kept && { kept }), ...(shown && { shown }) };
      await add({ role: "tool", callId: call.id, content, ...facts });
    }
    if (completions.length >= options.maxTurns || options.isStuck?.(steps)) return { status: "limit" };
    await add((await complete()).message);
  }
}
