import { abortable, DidactylError, union } from "@didactyl/util";
import type { ToolResult } from "./execute.ts";
import {
  type CallApproval,
  type CallOptions,
  DENIED,
  judgeCall,
  type LabelledMessage,
  labelsIn,
  runCall,
} from "./gated-call.ts";
import { runLoop, type Step } from "./loop.ts";
import type { Message, Model, ModelParameters, ModelRequest, ToolCall } from "./model.ts";
import { refusal } from "./refusal.ts";
import { createToolRegistry } from "./registry.ts";
import { type Label, specOf, type Tool } from "./tool.ts";
import { unansweredCalls } from "./unanswered.ts";

const MAX_TURNS = 10;
const DROPPED = "The user wrote again before this call had a result. Do not take it as done, or as approved.";

export interface RunOptions extends CallOptions, Pick<ModelRequest, "onText" | "onUsage"> {
  model: Model;
  tools?: Tool[];
  /** It is not part of the `messages` that come back, so give it each time. */
  system?: string;
  /** The user's message. Leave it out to go on from where `messages` end. */
  prompt?: string;
  /** What `prompt` or `system` holds besides your own and the user's words: `["foreign"]` if it quotes a page. */
  labels?: Label[];
  /** The conversation so far, as an earlier run returned it. */
  messages?: readonly LabelledMessage[];
  /** The user's answer to the `approval` that an earlier run returned with these `messages`. */
  answer?: { approval: CallApproval; approved: boolean };
  /** The most completions for one user message. 10 unless set. */
  maxTurns?: number;
  parameters?: ModelParameters;
  signal?: AbortSignal;
  /** Gets each message as it joins the conversation, so that a run which rejects loses none. */
  onMessage?(message: LabelledMessage): void;
}

export type RunResult = {
  /** The answer. Empty unless the status is `answered`. */
  text: string;
  /** The whole conversation, as plain data to store and to pass to the next run. */
  messages: LabelledMessage[];
  /** What the conversation has read. */
  labels: Label[];
} & ({ status: "answered" | "limit"; approval?: undefined } | { status: "asking"; approval: CallApproval });

const isStep = (message: Message): message is Step => message.role === "assistant" || message.role === "tool";
const withoutLabels = ({ labels: _, ...message }: LabelledMessage): Message => message;
const identityOf = ({ id, tool, input, action }: CallApproval): string => JSON.stringify([id, tool, input, action]);

/**
 * Runs a model with tools until it answers, with every call checked and put to the gate. A call that needs an approval
 * goes to `approve`. Without that callback the run ends with the status `asking`, and another with `answer` goes on.
 * Rejects if the model fails or `signal` fires.
 *
 * @example
 * const { text } = await runWithTools({
 *   model,
 *   tools: [readMail, sendMail],
 *   prompt: "Answer my newest mail.",
 *   approve: ({ tool, reason }) => confirm(`Run ${tool}? I ask because ${reason}.`),
 * });
 */
export async function runWithTools(options: RunOptions): Promise<RunResult> {
  const { model, system, prompt, labels, approve, onText, onUsage, signal = new AbortController().signal } = options;
  const messages = [...(options.messages ?? [])];
  if (typeof model?.complete !== "function") {
    throw new DidactylError("bad_option", "Give runWithTools a model, such as one from connectModel or fromAiSdk.");
  }
  if (!prompt && messages.length === 0) throw new DidactylError("bad_option", "Give runWithTools a prompt.");
  const registry = createToolRegistry();
  registry.add(options.tools ?? []);
  const specs = registry.all().map(specOf);
  const preface: Message[] = system ? [{ role: "system", content: system }] : [];
  const run = Math.random().toString(36).slice(2);
  const settings = { ...options, run, signal, secrets: [...(options.secrets ?? []), ...(model.secrets ?? [])] };
  let { answer } = options;
  let approval: CallApproval | undefined;
  /** Those of the result that the loop is about to record. The loop's own refusals have none. */
  let resultLabels: Label[] = [];

  function add(message: LabelledMessage): void {
    messages.push(message);
    options.onMessage?.(message);
  }

  async function dispatch(call: ToolCall): Promise<ToolResult | undefined> {
    // An answer is for the call at which the run stopped, and for no later one.
    const given = answer;
    answer = undefined;
    if (given?.approval.id === call.id && given.approved !== true) return refusal(DENIED);
    const tool = registry.find(call.name);
    if (!tool) return refusal(`There is no tool called ${call.name.slice(0, 64)}.`);
    const judged = await abortable(judgeCall(tool, call, { ...settings, messages: [...preface, ...messages] }), signal);
    if ("content" in judged) return judged;
    if (judged.approval && !(given && identityOf(given.approval) === identityOf(judged.approval))) {
      if (!approve) {
        approval = judged.approval;
        return undefined;
      }
      if ((await abortable(Promise.resolve(approve(judged.approval)), signal)) !== true) return refusal(DENIED);
    }
    return runCall(judged, settings);
  }

  if (prompt) {
    // A new message is a no to whatever still waits.
    answer = undefined;
    const { content, success } = refusal(DROPPED);
    const waiting = unansweredCalls(messages.slice(messages.findLastIndex((each) => !isStep(each)) + 1).filter(isStep));
    for (const { id } of waiting) add({ role: "tool", callId: id, content, success, labels: [] });
    add({ role: "user", content: prompt, ...(labels && { labels }) });
  }
  const firstStep = messages.findLastIndex((message) => !isStep(message)) + 1;
  const end = await runLoop({
    model: {
      name: model.name,
      window: model.window?.bind(model),
      complete: (each) => model.complete({ ...each, onUsage }),
    },
    prompt: [...preface, ...messages.slice(0, firstStep).map(withoutLabels)],
    steps: messages.slice(firstStep).map(withoutLabels).filter(isStep),
    tools: () => specs,
    async dispatch(call) {
      const result = await dispatch(call);
      resultLabels = result?.labels ?? [];
      return result;
    },
    record(step) {
      add(step.role === "tool" ? { ...step, labels: resultLabels } : step);
      resultLabels = [];
    },
    maxTurns: options.maxTurns ?? MAX_TURNS,
    parameters: options.parameters,
    signal,
    onText,
  });
  const rest = {
    text: end.status === "answered" ? end.text : "",
    messages,
    labels: union(labelsIn(messages), labels ?? []),
  };
  return approval
    ? { status: "asking", approval, ...rest }
    : { status: end.status === "answered" ? "answered" : "limit", ...rest };
}
