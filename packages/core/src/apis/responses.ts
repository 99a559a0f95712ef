// OpenAI's Responses API, with nothing stored at the provider: reasoning comes back encrypted, and is sent again.

import type { Fields } from "@didactyl/util";
import * as z from "zod";
import type { Answer, Api, ApiMessage, ApiRequest, StreamReader } from "./api.ts";
import { argumentsText, count, joinParts, type Part, reasoningIn } from "./shared.ts";

/** The API refuses a lower limit. */
const LEAST_OUTPUT_TOKENS = 16;

const item = z.looseObject({
  type: z.string(),
  content: z.array(z.object({ text: z.string().nullish(), refusal: z.string().nullish() })).catch([]),
  call_id: z.string().nullish(),
  name: z.string().nullish(),
  arguments: argumentsText,
});
const response = z.object({
  status: z.string().nullish(),
  incomplete_details: z.object({ reason: z.string() }).optional().catch(undefined),
  output: z.array(item),
  usage: z
    .object({
      input_tokens: count,
      output_tokens: count,
      cost: count,
      input_tokens_details: z.object({ cached_tokens: count, cache_write_tokens: count }).nullish(),
    })
    .nullish(),
});
const event = z.object({
  type: z.string(),
  delta: z.string().optional().catch(undefined),
  item: item.optional(),
  response: response.partial().optional(),
});

// Items go back without their ids, which would make the server look for stored ones.
function itemsOf(each: ApiMessage): Fields[] {
  switch (each.role) {
    case "system":
      return [];
    case "user": {
      const images = (each.images ?? []).map((image_url) => ({ type: "input_image", image_url, detail: "auto" }));
      const content = images.length > 0 ? [{ type: "input_text", text: each.content }, ...images] : each.content;
      return [{ role: "user", content }];
    }
    case "assistant": {
      const text = each.content ? [{ role: "assistant", content: each.content, phase: each.native?.phase }] : [];
      const calls = each.calls.flatMap((call) => [
        ...reasoningIn(call.native, "reasoning"),
        { type: "function_call", call_id: call.id, name: call.name, arguments: call.arguments },
      ]);
      return [...reasoningIn(each.native, "reasoning"), ...text, ...calls];
    }
    case "tool":
      return [{ type: "function_call_output", call_id: each.callId, output: each.content }];
  }
}

function body(request: ApiRequest): Fields {
  // Strict mode, the default here, would make every optional argument required.
  const tools = request.tools.map((spec) => ({ type: "function", ...spec, strict: false }));
  const system = request.messages.filter(({ role }) => role === "system").map(({ content }) => content);
  return {
    model: request.model,
    store: false,
    instructions: system.join("\n\n") || undefined,
    input: request.messages.flatMap(itemsOf),
    tools: tools.length > 0 ? tools : undefined,
    include: ["reasoning.encrypted_content"],
    max_output_tokens: request.maxTokens && Math.max(LEAST_OUTPUT_TOKENS, request.maxTokens),
    temperature: request.temperature,
    reasoning: request.reasoningEffort && { effort: request.reasoningEffort },
    prompt_cache_key: request.cacheKey,
    stream: request.stream || undefined,
  };
}

function partsOf({
  type,
  content,
  call_id,
  name,
  arguments: args,
  summary,
  encrypted_content,
}: z.infer<typeof item>): Part[] {
  if (type === "function_call") return [{ call: { id: call_id ?? "", name: name ?? "", arguments: args } }];
  if (type === "message") return [{ text: `${content.map(({ text, refusal }) => text ?? refusal).join("")}\n\n` }];
  // Without its encrypted content, a reasoning item is of no use to a server that stores nothing.
  return type === "reasoning" && encrypted_content
    ? [{ reasoning: { type, summary: summary ?? [], encrypted_content } }]
    : [];
}

function answerOf({ status, incomplete_details, output, usage }: z.infer<typeof response>): Answer {
  const joined = joinParts(output.flatMap(partsOf), "reasoning");
  const phase = output.findLast(({ type }) => type === "message")?.phase;
  return {
    ...joined,
    ...(typeof phase === "string" && { native: { ...joined.native, phase } }),
    cutOff: status === "incomplete",
    filtered: incomplete_details?.reason === "content_filter",
    readWeb: output.some(({ type }) => /search_call$|^mcp_call$/.test(type)),
    usage: usage
      ? {
          input: usage.input_tokens ?? 0,
          output: usage.output_tokens ?? 0,
          cached: usage.input_tokens_details?.cached_tokens,
          cacheWritten: usage.input_tokens_details?.cache_write_tokens,
          usd: usage.cost,
        }
      : undefined,
  };
}

function stream(): StreamReader {
  const items: z.infer<typeof item>[] = [];
  let final: z.infer<typeof event>["response"];
  let text = "";
  return {
    add(json) {
      const { data } = event.safeParse(json);
      if (data?.type === "response.output_text.delta") text += data.delta ?? "";
      if (data?.type === "response.output_item.done" && data.item) items.push(data.item);
      if (data?.type === "response.completed" || data?.type === "response.incomplete") final = data.response ?? {};
      return data !== undefined;
    },
    text: () => text,
    isComplete: () => final !== undefined,
    answer() {
      const answer = answerOf({ ...final, output: final?.output?.length ? final.output : items });
      return { ...answer, text: answer.text || text };
    },
  };
}

export const responses: Api = {
  path: (base) => `${base}/responses`,
  optional: ["max_output_tokens", "temperature", "include", "reasoning", "prompt_cache_key", "stream"],
  body,
  read(json) {
    const { data } = response.safeParse(json);
    return data && answerOf(data);
  },
  stream,
};
