import * as z from "zod";
import {
  type Answer,
  nativeOfCall,
  nativeOfMessage,
  type WireCall,
  type WireMessage,
  wireMessage,
  wireUsage,
} from "./answer.ts";
import { type Fields, isFields, parseJson } from "./json.ts";

export const wireChunk = z.object({
  choices: z.array(z.object({ delta: wireMessage.nullish(), finish_reason: z.string().nullish() })).nullish(),
  usage: wireUsage,
});

/** The fields whose text arrives in pieces. Others, such as an id or a format, are repeated whole. */
const PIECEWISE = /^(reasoning|reasoning_content|reasoning_text|thinking|text|summary)$/;

/** Grows `answer` into what the server would have sent without streaming. */
export function addChunk(answer: Answer, { choices, usage }: z.infer<typeof wireChunk>): void {
  answer.usage = usage ?? answer.usage;
  answer.finishReason = choices?.[0]?.finish_reason || answer.finishReason;
  const delta = choices?.[0]?.delta;
  if (!delta) return;
  const message: WireMessage = { ...answer.message, ...merge(nativeOfMessage(answer.message), nativeOfMessage(delta)) };
  message.content += delta.content;
  if (delta.refusal) message.refusal = (message.refusal ?? "") + delta.refusal;
  for (const piece of delta.tool_calls ?? (delta.function_call ? [{ function: delta.function_call }] : [])) {
    message.tool_calls ??= [];
    addCallPiece(message.tool_calls, piece);
  }
  answer.message = message;
}

function addCallPiece(calls: WireCall[], piece: WireCall): void {
  const position = calls.findLastIndex((call) =>
    piece.index == null ? !piece.id || call.id === piece.id : call.index === piece.index,
  );
  const call = calls[position];
  if (!call || startsAnotherCall(call, piece)) {
    calls.push(piece);
    return;
  }
  calls[position] = {
    ...merge(nativeOfCall(call), nativeOfCall(piece)),
    id: call.id || piece.id,
    index: call.index,
    function: {
      name: call.function?.name || piece.function?.name,
      arguments: (call.function?.arguments ?? "") + (piece.function?.arguments ?? ""),
    },
  };
}

/** Some servers send every call at index 0 or with none, and some repeat the name in every piece. */
function startsAnotherCall(call: WireCall, piece: WireCall): boolean {
  if (!piece.function?.name || !call.function?.name) return false;
  if (piece.function.name !== call.function.name || (piece.id && call.id && piece.id !== call.id)) return true;
  return (
    call.function.arguments.trimEnd().endsWith("}") &&
    piece.function.arguments.trimStart().startsWith("{") &&
    parseJson(call.function.arguments) !== undefined
  );
}

function merge(before: Fields, delta: Fields): Fields {
  const changed = Object.entries(delta).map(([name, value]) => [name, mergeValue(name, before[name], value)]);
  return { ...before, ...Object.fromEntries(changed) };
}

function mergeValue(name: string, before: unknown, value: unknown): unknown {
  if (typeof before === "string" && typeof value === "string")
    return PIECEWISE.test(name) ? before + value : value || before;
  if (Array.isArray(value)) return value.reduce(addItem, Array.isArray(before) ? before : []);
  if (isFields(before) && isFields(value)) return merge(before, value);
  return value ?? before;
}

/** A `reasoning_details` block of text arrives as many items of one index, and its signature covers the whole. */
function addItem(items: unknown[], item: unknown): unknown[] {
  const last = items.at(-1);
  const continues =
    isFields(last) &&
    isFields(item) &&
    !("data" in item) &&
    "index" in item &&
    item.index === last.index &&
    item.type === last.type;
  if (continues) items[items.length - 1] = merge(last, item);
  else items.push(item);
  return items;
}
