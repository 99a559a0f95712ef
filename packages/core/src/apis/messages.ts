// Anthropic's Messages API. It caches only up to a mark, and wants thinking blocks back as they came.

import { type Fields, parseJson } from "@didactyl/util";
import * as z from "zod";
import type { Answer, Api, ApiMessage, ApiRequest, StreamReader } from "./api.ts";
import {
  argumentsText,
  CACHE_MARK,
  cacheMarks,
  count,
  joinParts,
  type Part,
  reasoningIn,
  splitDataUrl,
} from "./shared.ts";

/** Gateways that copy this API know this version, and it is the last one that takes a temperature. */
const VERSION = "2023-06-01";
/** The API has no default of its own. */
export const DEFAULT_MAX_TOKENS = 8192;

const block = z.looseObject({ type: z.string() });
const usage = z.object({
  input_tokens: count,
  output_tokens: count,
  cache_read_input_tokens: count,
  cache_creation_input_tokens: count,
});
const message = z.object({ content: z.array(block), stop_reason: z.string().nullish(), usage: usage.nullish() });
const event = z.object({
  type: z.string(),
  index: z.number().default(0),
  message: message.optional(),
  content_block: block.optional(),
  delta: z.looseObject({ stop_reason: z.string().nullish() }).optional(),
  usage: usage.nullish(),
});

function blocksOf(each: ApiMessage): Fields[] {
  const text = each.content.trim() ? [{ type: "text", text: each.content }] : [];
  switch (each.role) {
    case "system":
      return text;
    case "user": {
      const images = (each.images ?? [])
        .map(splitDataUrl)
        .map(({ type, base64 }) => ({ type: "image", source: { type: "base64", media_type: type, data: base64 } }));
      return [...images, ...text];
    }
    case "assistant": {
      const calls = each.calls.flatMap((call) => [
        ...reasoningIn(call.native, "thinking"),
        { type: "tool_use", id: call.id, name: call.name, input: parseJson(call.arguments) },
      ]);
      return [...reasoningIn(each.native, "thinking"), ...text, ...calls];
    }
    case "tool":
      return [{ type: "tool_result", tool_use_id: each.callId, content: each.content }];
  }
}

function body(request: ApiRequest): Fields {
  const marked = cacheMarks(request.refused.has("cache_control") ? [] : request.messages);
  const system: Fields[] = [];
  const turns: { role: string; content: Fields[] }[] = [];
  for (const each of request.messages) {
    const blocks = blocksOf(each);
    if (blocks.length === 0) continue;
    if (marked.has(each)) blocks.push({ ...blocks.pop(), ...CACHE_MARK });
    const role = each.role === "tool" ? "user" : each.role;
    if (role !== "system" && turns.at(-1)?.role !== role) turns.push({ role, content: [] });
    (role === "system" ? system : turns.at(-1)?.content)?.push(...blocks);
  }
  const tools = request.tools.map(({ name, description, parameters }) => ({
    name,
    description,
    input_schema: parameters,
  }));
  const effort = request.reasoningEffort;
  return {
    model: request.model,
    max_tokens: request.maxTokens ?? DEFAULT_MAX_TOKENS,
    system: system.length > 0 ? system : undefined,
    messages: turns,
    tools: tools.length > 0 ? tools : undefined,
    temperature: request.temperature,
    stream: request.stream || undefined,
    ...(effort === "none" ? { thinking: { type: "disabled" } } : effort && { output_config: { effort } }),
  };
}

function answerOf({ content, stop_reason, usage: counts }: z.infer<typeof message>): Answer {
  const parts = content.flatMap((each): Part[] => {
    if (each.type === "text") return [{ text: String(each.text ?? "") }];
    if (each.type.endsWith("thinking")) return [{ reasoning: each }];
    if (each.type !== "tool_use") return [];
    const args = argumentsText.parse(each.partial_json || each.input);
    return [{ call: { id: String(each.id ?? ""), name: String(each.name ?? ""), arguments: args } }];
  });
  const joined = joinParts(parts, "thinking");
  const { cache_read_input_tokens: cached = 0, cache_creation_input_tokens: cacheWritten = 0 } = counts ?? {};
  const input = (counts?.input_tokens ?? 0) + cached + cacheWritten;
  return {
    ...joined,
    ...(stop_reason === "refusal" && { filtered: true, calls: [] }),
    cutOff: /^(max_tokens|model_context_window_exceeded|pause_turn)$/.test(stop_reason ?? ""),
    readWeb: content.some(({ type }) => type === "server_tool_use" || type === "mcp_tool_use"),
    usage: counts ? { input, output: counts.output_tokens ?? 0, cached, cacheWritten } : undefined,
  };
}

function stream(): StreamReader {
  const blocks = new Map<number, z.infer<typeof block>>();
  const end: Omit<z.infer<typeof message>, "content"> = {};
  let text = "";
  return {
    add(json) {
      const { data } = event.safeParse(json);
      if (!data) return false;
      if (data.content_block) blocks.set(data.index, data.content_block);
      const growing = data.type === "content_block_delta" ? blocks.get(data.index) : undefined;
      for (const name of ["text", "thinking", "signature", "partial_json"]) {
        const piece = data.delta?.[name];
        if (!growing || typeof piece !== "string") continue;
        growing[name] = String(growing[name] ?? "") + piece;
        if (name === "text") text += piece;
      }
      end.stop_reason ??= data.delta?.stop_reason;
      const counts = Object.entries(data.usage ?? data.message?.usage ?? {}).filter(([, value]) => value !== undefined);
      if (counts.length > 0) end.usage = { ...end.usage, ...Object.fromEntries(counts) };
      return true;
    },
    text: () => text,
    isComplete: () => Boolean(end.stop_reason),
    answer: () => answerOf({ ...end, content: [...blocks.values()] }),
  };
}

export const messages: Api = {
  path: (base) => `${base}/messages`,
  headers: (apiKey) => ({ "anthropic-version": VERSION, ...(apiKey && { "x-api-key": apiKey }) }),
  optional: ["temperature", "output_config", "thinking", "cache_control", "stream"],
  body,
  read(json) {
    const { data } = message.safeParse(json);
    return data && answerOf(data);
  },
  stream,
};
