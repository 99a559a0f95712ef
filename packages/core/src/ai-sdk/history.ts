// What the gate needs to know from the SDK's messages: what was read, and what the user has approved.

import type { ModelMessage, ToolResultPart } from "ai";
import * as z from "zod";
import type { LabelledMessage } from "../gated-call.ts";
import type { ToolCall } from "../model.ts";
import type { Registry } from "../registry.ts";
import { type Label, readsOf } from "../tool.ts";

const BOTH: Label[] = ["foreign", "private"];

/** A result of ours carries its labels, so that they outlive the request. */
const ownOutput = z.object({
  value: z.object({ success: z.boolean(), _labels: z.array(z.enum(["foreign", "private"])) }),
});

const partsOf = ({ content }: ModelMessage) =>
  typeof content === "string" ? [{ type: "text" as const, text: content }] : content;

function resultOf({ toolCallId: callId, toolName, output }: ToolResultPart, registry: Registry): LabelledMessage {
  const tool = registry.find(toolName);
  const own = tool && ownOutput.safeParse(output).data?.value;
  const labels = output.type === "execution-denied" ? [] : (own?._labels ?? (tool ? readsOf(tool) : BOTH));
  return { role: "tool", callId, content: JSON.stringify(output), success: own?.success, labels };
}

/** The messages in our form, one for each part. Only the gate reads them. */
export function historyOf(messages: ModelMessage[], registry: Registry): LabelledMessage[] {
  return messages.flatMap((message) =>
    partsOf(message).flatMap((part): LabelledMessage[] => {
      if (part.type === "tool-result") return [resultOf(part, registry)];
      if (part.type === "tool-call") {
        const calls = [{ id: part.toolCallId, name: part.toolName, arguments: JSON.stringify(part.input) }];
        return [{ role: "assistant", content: "", calls, foreign: part.providerExecuted }];
      }
      if (message.role === "assistant" || message.role === "tool") return [];
      // An attached file may be anyone's.
      return [
        part.type === "text" ? { role: "user", content: part.text } : { role: "user", content: "", labels: BOTH },
      ];
    }),
  );
}

/** Whether the last message, which is the one that the SDK acts on, approves this very call. */
export function isApproved(messages: ModelMessage[], { id, name, arguments: json }: ToolCall): boolean {
  const last = messages.at(-1);
  const parts = messages.flatMap((message) => [...partsOf(message)]);
  const asked = parts.findLast((part) => part.type === "tool-call" && part.toolCallId === id);
  if (last?.role !== "tool" || asked?.type !== "tool-call") return false;
  if (asked.toolName !== name || JSON.stringify(asked.input) !== json) return false;
  const request = parts
    .slice(parts.indexOf(asked))
    .find((part) => part.type === "tool-approval-request" && part.toolCallId === id);
  if (request?.type !== "tool-approval-request") return false;
  // An approval is used up once the call has a result. Some servers give the next call the same id.
  if (parts.slice(parts.indexOf(asked)).some((part) => part.type === "tool-result" && part.toolCallId === id))
    return false;
  return last.content.some(
    (part) =>
      part.type === "tool-approval-response" && part.approvalId === request.approvalId && part.approved === true,
  );
}
