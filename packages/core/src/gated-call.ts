// The gate for a conversation that no agent keeps: `runWithTools`, and our tools in another library's loop. The user is
// taken to be the admin, and what the conversation has read is worked out from its messages.

import { type Clock, holdsWhole, messageOf, parseJson, systemClock, textsIn, union } from "@didactyl/util";
import { checkArguments } from "./arguments.ts";
import type { CallDescription } from "./description.ts";
import { actionOf, execute, type ToolResult } from "./execute.ts";
import { decide } from "./gate.ts";
import type { Message, ToolCall } from "./model.ts";
import { refusal } from "./refusal.ts";
import { type Action, type Label, readsOf, type Tool } from "./tool.ts";

const MAX_OUTPUT_BYTES = 65_536;
/** Shorter "keys" are placeholders for local servers, such as "ollama", and hiding them would garble text. */
const SHORTEST_SECRET = 8;
export const DENIED = "The user did not approve this call. Do not try it another way.";

/** A message, with what its text holds. A tool's result that does not say counts as both foreign and private. */
export type LabelledMessage = Message & { labels?: Label[] };

/** A call that the gate will not run unless the user agrees. It is plain data. */
export interface CallApproval {
  /** The call's id. */
  id: string;
  tool: string;
  /** The checked arguments, as `run` would get them. */
  input: unknown;
  action: Action;
  /** Why the gate asks. */
  reason: string;
  /** The call in plain words, if the tool has `describe`. */
  description?: CallDescription;
}

/** What is the same wherever tools run outside an agent. */
export interface CallOptions {
  /** Asks the user about a call. Only `true` runs it. */
  approve?(approval: CallApproval): boolean | Promise<boolean>;
  /** Texts of 8 characters or more to strike out of results. */
  secrets?: string[];
  /** Longer results are cut. 65,536 unless set. */
  maxOutputBytes?: number;
  clock?: Clock;
}

/** A call with good arguments that the gate lets run: at once, or if it has an `approval`, once that is given. */
export interface Judged {
  tool: Tool;
  input: unknown;
  labels: Label[];
  approval?: CallApproval;
}

function labelsOf(message: LabelledMessage): Label[] {
  if (message.role === "tool") return readsOf({ reads: message.labels });
  const isForeign = message.role === "assistant" ? message.foreign : message.role === "user" && message.images?.length;
  return union(message.labels ?? [], isForeign ? ["foreign" as const] : []);
}

/** All that a conversation has read. */
export const labelsIn = (messages: readonly LabelledMessage[]): Label[] => union(...messages.map(labelsOf));

/**
 * Whether this exact address came from the user, the system text or a foreign result before the model wrote it. No other
 * result counts: a misled model may have stored the address, or had a tool decode it.
 */
function wasGiven(messages: readonly LabelledMessage[], address: string): boolean {
  let wasWritten = false;
  return messages.some((message) => {
    if (message.role === "assistant") {
      const written = (message.calls ?? []).flatMap((call) => textsIn(parseJson(call.arguments)));
      wasWritten ||= written.some((text) => text.toLowerCase().includes(address.toLowerCase()));
      return false;
    }
    if (message.role !== "tool") return holdsWhole(message.content, address);
    const isSource = !wasWritten && message.success && labelsOf(message).join() === "foreign";
    return isSource && textsIn(parseJson(message.content)).some((text) => holdsWhole(text, address));
  });
}

/** Checks a call and puts it to the gate. Gives a result if it is refused. `labels` add to those of the messages. */
export async function judgeCall(
  tool: Tool,
  call: ToolCall,
  { messages, labels: more = [], secrets }: { messages: readonly LabelledMessage[]; labels?: Label[] } & CallOptions,
): Promise<Judged | ToolResult> {
  const labels = union(labelsIn(messages), more);
  try {
    const input = await checkArguments(tool, call.arguments);
    const action = await actionOf(tool, input);
    const decision = decide(tool, action, {
      origin: "admin",
      labels,
      satsLeft: 0,
      wasGiven: (address) => wasGiven(messages, address),
      isExpected: () => false,
    });
    if (decision.verdict === "run") return { tool, input, labels };
    if (decision.verdict === "refuse") return refusal(decision.reason);
    const description = tool.describe && { description: tool.describe(input) };
    const approval = { id: call.id, tool: tool.name, input, action, reason: decision.reason, ...description };
    return { tool, input, labels, approval };
  } catch (error) {
    return refusal(withoutSecrets(messageOf(error), secrets));
  }
}

/** Runs a call with no journal, so `once` records nothing. Rejects only when `signal` fires. */
export function runCall(
  { tool, input, labels }: Judged,
  { run, signal, secrets, clock, maxOutputBytes }: CallOptions & { run: string; signal?: AbortSignal },
): Promise<ToolResult> {
  return execute(tool, input, {
    run,
    labels,
    signal: signal ?? new AbortController().signal,
    clock: clock ?? systemClock,
    maxOutputBytes: maxOutputBytes ?? MAX_OUTPUT_BYTES,
    once: async (_name, produce) => produce(),
    redact: (text) => withoutSecrets(text, secrets),
  });
}

function withoutSecrets(text: string, secrets: string[] = []): string {
  // A result is JSON, where a secret's quotes and backslashes are escaped.
  const forms = secrets
    .filter(({ length }) => length >= SHORTEST_SECRET)
    .flatMap((secret) => [secret, JSON.stringify(secret).slice(1, -1)]);
  return forms.reduce((rest, secret) => rest.replaceAll(secret, "[secret]"), text);
}
