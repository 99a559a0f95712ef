import { type Fields, isFields, pickFields } from "@didactyl/util";
import * as z from "zod";
import type { ToolCall } from "../../model.ts";
import type { Answer, ApiUsage } from "../api.ts";
import { argumentsText, count } from "../shared.ts";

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
  .object({
    prompt_tokens: z.number().min(0),
    completion_tokens: z.number().min(0),
    prompt_tokens_details: z.object({ cached_tokens: count, cache_write_tokens: count }).optional().catch(undefined),
    /** DeepSeek's name for cached tokens. */
    prompt_cache_hit_tokens: count,
    /** Dollars, from OpenRouter. */
    cost: count,
  })
  .transform(
    (usage): ApiUsage => ({
      input: usage.prompt_tokens,
      output: usage.completion_tokens,
      cached: usage.prompt_tokens_details?.cached_tokens ?? usage.prompt_cache_hit_tokens,
      cacheWritten: usage.prompt_tokens_details?.cache_write_tokens,
      usd: usage.cost,
    }),
  )
  .optional()
  .catch(undefined);

const wireAnswer = z.object({
  choices: z.array(z.object({ message: wireMessage, finish_reason: z.string().nullish() })),
  usage: wireUsage,
});

export type WireCall = z.infer<typeof wireCall>;
export type WireMessage = z.infer<typeof wireMessage>;

/** Where providers list the pages that a model read. */
const SOURCE_FIELDS = ["annotations", "citations", "search_results", "executed_tools"];
const MESSAGE_FIELDS = ["role", "content", "refusal", "tool_calls", "function_call", ...SOURCE_FIELDS];
const CALL_FIELDS = ["id", "index", "type", "function"];

export function listsSources(fields: unknown): boolean {
  return isFields(fields) && SOURCE_FIELDS.some((name) => Array.isArray(fields[name]) && fields[name].length > 0);
}

export function nativeOfMessage(message: Fields): Fields {
  return pickFields(message, (name, value) => value !== null && !MESSAGE_FIELDS.includes(name));
}

export function nativeOfCall(call: Fields): Fields {
  return pickFields(call, (name, value) => value !== null && !CALL_FIELDS.includes(name));
}

const ifAny = (native: Fields): { native?: Fields } => (Object.keys(native).length > 0 ? { native } : {});

export function answerOf(message: WireMessage, finishReason?: string | null): Answer {
  const legacy: WireCall[] = message.function_call?.name ? [{ function: message.function_call }] : [];
  const calls = (message.tool_calls?.length ? message.tool_calls : legacy).map(
    (call): ToolCall => ({
      id: call.id ?? "",
      name: call.function?.name ?? "",
      arguments: call.function?.arguments ?? "",
      ...ifAny(nativeOfCall(call)),
    }),
  );
  return {
    text: message.content.trim() ? message.content : (message.refusal ?? ""),
    calls,
    cutOff: /^(length|max_tokens|model_length|model_context_window_exceeded)$/i.test(finishReason ?? ""),
    filtered: finishReason === "content_filter",
    ...ifAny(nativeOfMessage(message)),
  };
}

export function readAnswer(json: unknown): Answer | undefined {
  const { data } = wireAnswer.safeParse(json);
  if (!data) return undefined;
  const [choice] = data.choices;
  return {
    ...answerOf(choice?.message ?? { content: "" }, choice?.finish_reason),
    readWeb: listsSources(json) || listsSources(choice?.message),
    usage: data.usage,
  };
}
