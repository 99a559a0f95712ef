import { type Fields, isFields, parseJson } from "@didactyl/util";
import * as z from "zod";
import type { ApiUsage, StreamReader } from "../api.ts";
import {
  answerOf,
  listsSources,
  nativeOfCall,
  nativeOfMessage,
  type WireCall,
  wireMessage,
  wireUsage,
} from "./answer.ts";

const wireChunk = z.object({
  choices: z.array(z.object({ delta: wireMessage.nullish(), finish_reason: z.string().nullish() })).nullish(),
  usage: wireUsage,
});

/** The fields whose text arrives in pieces. Others, such as an id or a format, are repeated whole. */
const PIECEWISE = /^(reasoning|reasoning_content|reasoning_text|thinking|text|summary)$/;

interface GrowingCall {
  id?: string | null;
  index?: number | null;
  name: string;
  pieces: string[];
  native: Fields;
}

/** Builds what the server would have sent without streaming. */
export function chatStream(): StreamReader {
  const calls: GrowingCall[] = [];
  let content = "";
  let refusal = "";
  let native: Fields = {};
  let finishReason: string | undefined;
  let usage: ApiUsage | undefined;
  let readWeb = false;
  return {
    add(json) {
      const { data } = wireChunk.safeParse(json);
      if (!data) return false;
      const { delta, finish_reason } = data.choices?.[0] ?? {};
      usage = data.usage ?? usage;
      finishReason = finish_reason || finishReason;
      readWeb ||= listsSources(json) || listsSources(delta);
      if (!delta) return true;
      content += delta.content;
      refusal += delta.refusal ?? "";
      native = merge(native, nativeOfMessage(delta));
      for (const piece of delta.tool_calls ?? (delta.function_call ? [{ function: delta.function_call }] : []))
        addCallPiece(calls, piece);
      return true;
    },
    text: () => content,
    isComplete: () => finishReason !== undefined,
    answer() {
      // A server that sends one call twice in the same place may give it a new id.
      const whole = new Map(calls.map((call) => [`${call.index ?? call.id} ${call.name} ${argumentsOf(call)}`, call]));
      const tool_calls = [...whole.values()].map((call) => ({
        ...call.native,
        id: call.id,
        function: { name: call.name, arguments: argumentsOf(call) },
      }));
      return { ...answerOf({ ...native, content, refusal, tool_calls }, finishReason), readWeb, usage };
    },
  };
}

/** Some servers send all the arguments so far in each piece, the whole again at the end, or every piece again. */
function argumentsOf({ pieces }: GrowingCall): string {
  const [joined, last = ""] = [pieces.join(""), pieces.at(-1)];
  if (parseJson(joined) !== undefined) return joined;
  // A text that is one part repeated occurs inside its own double, that part's length from the start.
  const once = joined.slice(0, (joined + joined).indexOf(joined, 1));
  if (isFields(parseJson(once))) return once;
  if (!isFields(parseJson(last))) return joined;
  // The last piece may also be an inner object of arguments that broke off, which must not pass for the whole.
  const before = pieces.slice(0, -1);
  return last.startsWith(before.at(-1) ?? "") || parseJson(before.join("")) !== undefined ? last : joined;
}

function addCallPiece(calls: GrowingCall[], piece: WireCall): void {
  let call = calls.findLast(({ id, index }) =>
    piece.index == null ? !piece.id || id === piece.id : index === piece.index,
  );
  if (!call || startsAnotherCall(call, piece)) {
    call = { index: piece.index, name: "", pieces: [], native: {} };
    calls.push(call);
  }
  call.id ||= piece.id;
  call.name ||= piece.function?.name ?? "";
  call.native = merge(call.native, nativeOfCall(piece));
  if (piece.function?.arguments) call.pieces.push(piece.function.arguments);
}

/** Some servers send every call at index 0 or with none, and some repeat the name in every piece. */
function startsAnotherCall(call: GrowingCall, piece: WireCall): boolean {
  if (!piece.function?.name || !call.name) return false;
  if (piece.function.name !== call.name || (piece.id && call.id && piece.id !== call.id)) return true;
  const isPlaceholder = Boolean(piece.id) && call.pieces.join("") === "{}";
  return (
    piece.function.arguments.trimStart().startsWith("{") && !isPlaceholder && parseJson(argumentsOf(call)) !== undefined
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
