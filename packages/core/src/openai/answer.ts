import * as z from "zod";
import type { AssistantMessage, Completion, Message, ToolCall } from "../model.ts";
import { isPortableId, uniqueIds } from "./call-ids.ts";
import { type Fields, pickFields } from "./json.ts";
import type { Target } from "./request.ts";
import { withoutThinking } from "./thinking.ts";

const part = z.union([z.string(), z.looseObject({ type: z.string().optional(), text: z.unknown().optional() })]);

const contentText = z
  .union([z.array(part), part])
  .nullish()
  .transform((content) => [content ?? []].flat().map(textOfPart).join(""));

function textOfPart(each: z.infer<typeof part>): string {
  if (typeof each === "string") return each;
  const text = each.text ?? each.refusal;
  return typeof text === "string" && !/think|reason/.test(each.type ?? "") ? text : "";
}

const argumentsText = z
  .unknown()
  .optional()
  .transform((value) => (typeof value === "string" ? value : value == null ? "" : JSON.stringify(value)));
const wireFunction = z.object({ name: z.string().nullish(), arguments: argumentsText });

const wireCall = z.looseObject({
  id: z.union([z.string(), z.number().transform(String)]).nullish(),
  index: z.number().nullish(),
  function: wireFunction.nullish(),
});

/** A whole message, or one delta of a streamed one. */
export const wireMessage = z.looseObject({
  content: contentText,
  refusal: z.string().nullish(),
  tool_calls: z.array(wireCall).nullish(),
  function_call: wireFunction.nullish(),
});

export const wireUsage = z
  .object({ prompt_tokens: z.number().min(0), completion_tokens: z.number().min(0) })
  .optional()
  .catch(undefined);

export const wireAnswer = z.object({
  choices: z.array(z.object({ message: wireMessage, finish_reason: z.string().nullish() })),
  usage: wireUsage,
});

export type WireCall = z.infer<typeof wireCall>;
export type WireMessage = z.infer<typeof wireMessage>;

export interface Answer {
  message: WireMessage;
  finishReason?: string | null;
  usage?: z.infer<typeof wireUsage>;
}

const MESSAGE_FIELDS = ["role", "content", "refusal", "tool_calls", "function_call"];
const CALL_FIELDS = ["id", "index", "type", "function"];

export function nativeOfMessage(message: Fields): Fields {
  return pickFields(message, (name, value) => value !== null && !MESSAGE_FIELDS.includes(name));
}

export function nativeOfCall(call: Fields): Fields {
  return pickFields(call, (name, value) => value !== null && !CALL_FIELDS.includes(name));
}

export function completionOf(
  { message: wire, finishReason, usage }: Answer,
  history: Message[],
  target: Target,
): Completion {
  const claimId = uniqueIds(history.filter((each) => each.role === "tool").map(({ callId }) => callId));
  const legacy: WireCall[] = wire.function_call?.name ? [{ function: wire.function_call }] : [];
  const calls = (wire.tool_calls?.length ? wire.tool_calls : legacy).map((call): ToolCall => {
    const native = nativeOfCall(call);
    return {
      id: claimId(call.id?.trim() ?? ""),
      name: call.function?.name?.trim() ?? "",
      arguments: call.function?.arguments.trim() ? call.function.arguments : "{}",
      ...(Object.keys(native).length > 0 && { native }),
    };
  });

  const { text, openedByTemplate } = withoutThinking(wire.content);
  target.quirks.startsThinking = openedByTemplate || (target.quirks.startsThinking && !text);
  const message: AssistantMessage = { role: "assistant", content: text || (wire.refusal?.trim() ?? "") };
  if (calls.length > 0) message.calls = calls;
  const fields = nativeOfMessage(wire);
  if (Object.keys(fields).length > 0 || calls.some((call) => call.native || !isPortableId(call.id))) {
    message.native = { provider: target.provider, fields };
  }
  if (/^(length|max_tokens|model_length)$/i.test(finishReason ?? "")) message.cutOff = true;
  return { message, ...(usage && { usage: { input: usage.prompt_tokens, output: usage.completion_tokens } }) };
}
