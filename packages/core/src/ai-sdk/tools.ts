import { type Fields, union } from "@didactyl/util";
import { jsonSchema, type ModelMessage, type Tool as SdkTool } from "ai";
import type { ToolResult } from "../execute.ts";
import { type CallOptions, DENIED, type Judged, judgeCall, runCall } from "../gated-call.ts";
import type { ToolCall } from "../model.ts";
import { portableSpec } from "../models/schema.ts";
import { refusal } from "../refusal.ts";
import { createToolRegistry } from "../registry.ts";
import { type Label, readsOf, specOf, type Tool } from "../tool.ts";
import { historyOf, isApproved } from "./history.ts";

export interface AiSdkToolOptions extends CallOptions {
  /** What the model reads that its messages do not show to be foreign or private, such as a page in the prompt. */
  labels?: Label[];
}

/** The calls of one completion. The SDK hands each of them the same list of messages. */
interface Completion {
  /** A call is taken to read all that it may, since those after it may run at the same time. */
  labels: Label[];
  judged: Map<string, Promise<Judged | ToolResult>>;
}

/**
 * Our tools as tools of the Vercel AI SDK, each call checked and put to the gate. One that would ask goes to `approve`,
 * or without that callback becomes one of the SDK's approval requests. The set remembers what its tools have read, so
 * make one for each conversation or request.
 *
 * @example
 * const { text } = await generateText({ model, prompt, tools: toAiSdkTools([readMail, sendMail]) });
 */
export function toAiSdkTools(tools: Tool[], options: AiSdkToolOptions = {}): Record<string, SdkTool<Fields, Fields>> {
  const registry = createToolRegistry();
  registry.add(tools);
  const run = Math.random().toString(36).slice(2);
  const completions = new WeakMap<ModelMessage[], Completion>();
  /** Kept beside the messages, from which an app may prune results. */
  let read = options.labels ?? [];

  /** `execute` takes over the verdict that `needsApproval` got, so that what runs is what was judged. */
  function judge(tool: Tool, call: ToolCall, messages: ModelMessage[]): Promise<Judged | ToolResult> {
    const completion: Completion = completions.get(messages) ?? { labels: [], judged: new Map() };
    completions.set(messages, completion);
    const key = JSON.stringify(call);
    const labels = union(read, completion.labels);
    const judged =
      completion.judged.get(key) ??
      judgeCall(tool, call, { ...options, labels, messages: historyOf(messages, registry) });
    completion.judged.set(key, judged);
    completion.labels = union(completion.labels, readsOf(tool));
    return judged;
  }

  async function perform(
    tool: Tool,
    call: ToolCall,
    messages: ModelMessage[],
    signal?: AbortSignal,
  ): Promise<ToolResult> {
    const judging = judge(tool, call, messages);
    completions.get(messages)?.judged.delete(JSON.stringify(call));
    const judged = await judging;
    if ("content" in judged) return judged;
    // The app's own `toolApproval` can overrule `needsApproval`, so reaching `execute` proves nothing.
    if (judged.approval && !isApproved(messages, call) && (await options.approve?.(judged.approval)) !== true) {
      return refusal(DENIED);
    }
    return runCall(judged, { ...options, run, signal });
  }

  function adapt(tool: Tool): SdkTool<Fields, Fields> {
    const callOf = (input: Fields, id: string): ToolCall => ({ id, name: tool.name, arguments: JSON.stringify(input) });
    return {
      description: tool.description,
      // With no check of the SDK's, so that ours can repair the arguments.
      inputSchema: jsonSchema(structuredClone(portableSpec(specOf(tool), "common").parameters)),
      async needsApproval(input, { toolCallId, messages }) {
        const call = callOf(input, toolCallId);
        const judged = await judge(tool, call, messages);
        // SDK 6 asks again after an approval, and drops the call if none is needed by then.
        return isApproved(messages, call) || (!options.approve && "approval" in judged);
      },
      async execute(input, { toolCallId, messages, abortSignal }) {
        const { content, labels } = await perform(tool, callOf(input, toolCallId), messages, abortSignal);
        read = union(read, labels);
        return { ...JSON.parse(content), _labels: labels };
      },
    };
  }
  return Object.fromEntries(registry.all().map((tool) => [tool.name, adapt(tool)]));
}
