import { splitContext } from "../context-block.ts";
import type { AssistantMessage, Message, ModelRequest } from "../model.ts";

export interface ScriptedCall {
  name: string;
  arguments: string;
}

/** Say a text, call one tool or several, or fail. */
export type Move = string | ScriptedCall | ScriptedCall[] | Error;

export interface Seen {
  request: ModelRequest;
  /** All the system messages, and then the `<context>` block of the last user message. */
  system: string;
  /** The last user message, without its `<context>` block. */
  user: string;
  /** The tool results since the last user message. */
  results: string[];
  toolNames: string[];
}

/** A list starts over at each user message, plays one move a turn, and says "done" once it runs out. */
export type Script<M = Move> = M[] | ((seen: Seen) => M | Promise<M>);

/**
 * A string is sent as it is, so a script can write broken JSON.
 *
 * @example
 * const model = scriptedModel([call("roll", { sides: 20 }), "You rolled it."]);
 */
export function call(name: string, args: Record<string, unknown> | string = {}): ScriptedCall {
  return { name, arguments: typeof args === "string" ? args : JSON.stringify(args) };
}

export async function nextMove<M>(script: Script<M>, request: ModelRequest): Promise<M | string> {
  const { messages, tools, signal } = request;
  signal.throwIfAborted();
  const lastUser = messages.map((message) => message.role).lastIndexOf("user");
  const run = messages.slice(lastUser + 1);
  if (Array.isArray(script)) return script[contents(run, "assistant").length] ?? "done";

  const { block, text } = splitContext(messages[lastUser]?.content ?? "");
  const move = script({
    request,
    system: [...contents(messages, "system"), ...(block ? [block] : [])].join("\n\n"),
    user: text,
    results: contents(run, "tool"),
    toolNames: tools.map((tool) => tool.name),
  });
  return new Promise<M>((resolve, reject) => {
    const abort = (): void => reject(signal.reason);
    if (signal.aborted) abort();
    signal.addEventListener("abort", abort);
    Promise.resolve(move)
      .then(resolve, reject)
      .finally(() => signal.removeEventListener("abort", abort));
  });
}

export function messageFor(move: Exclude<Move, Error>, newId: () => string): AssistantMessage {
  if (typeof move === "string") return { role: "assistant", content: move };
  return { role: "assistant", content: "", calls: [move].flat().map((each) => ({ id: newId(), ...each })) };
}

/** Gives ids that the transcript does not hold, even if another scripted model began it. */
export function callIds(messages: Message[]): () => string {
  const taken = new Set(messages.map((message) => (message.role === "tool" ? message.callId : "")));
  let count = 0;
  return () => {
    do count++;
    while (taken.has(`call_${count}`));
    return `call_${count}`;
  };
}

/** Why a real server would refuse this transcript, if it would. */
export function transcriptFault(messages: Message[]): string | undefined {
  if (messages.length === 0) return "there are no messages";
  const waiting = new Set<string>();
  for (const message of messages) {
    if (message.role === "tool") {
      if (!waiting.delete(message.callId)) return `the result for "${message.callId}" answers no call`;
      continue;
    }
    if (waiting.size > 0) break;
    if (message.role !== "assistant") continue;
    if (!message.content.trim() && !message.calls?.length) return "an assistant message is blank";
    for (const { id } of message.calls ?? []) {
      if (!id || waiting.has(id)) return "a call's id is missing or repeated";
      waiting.add(id);
    }
  }
  return waiting.size > 0 ? `the call "${[...waiting][0]}" has no result` : undefined;
}

function contents(messages: Message[], role: Message["role"]): string[] {
  return messages.filter((message) => message.role === role).map((message) => message.content);
}
