// Ollama's own API. Only here can a request set the window, and ask for an error in place of silently lost messages.

import { type Fields, parseJson } from "@didactyl/util";
import * as z from "zod";
import type { Answer, Api, ApiMessage, ApiRequest, StreamReader } from "./api.ts";
import { argumentsText, count, functionTool, splitDataUrl } from "./shared.ts";

const call = z.object({
  id: z.string().nullish(),
  function: z.object({ name: z.string(), arguments: argumentsText }),
});
/** A whole answer, or one line of a streamed one. */
const line = z.object({
  message: z.object({
    content: z.string().nullish(),
    thinking: z.string().nullish(),
    tool_calls: z.array(call).nullish(),
  }),
  done: z.boolean().optional(),
  done_reason: z.string().optional(),
  prompt_eval_count: count,
  eval_count: count,
});

function messageOf(each: ApiMessage): Fields {
  const { role, content } = each;
  switch (each.role) {
    case "system":
      return { role, content };
    case "user":
      return { role, content, images: each.images?.map((url) => splitDataUrl(url).base64) };
    case "assistant": {
      const calls = each.calls.map(({ id, name, arguments: args }) => ({
        id,
        function: { name, arguments: parseJson(args) },
      }));
      return { role, content, thinking: each.native?.thinking, tool_calls: calls.length > 0 ? calls : undefined };
    }
    case "tool":
      return { role, content, tool_name: each.name, tool_call_id: each.callId };
  }
}

function body(request: ApiRequest): Fields {
  const { contextTokens, maxTokens, temperature, seed, reasoningEffort: effort } = request;
  return {
    model: request.model,
    messages: request.messages.map(messageOf),
    tools: request.tools.length > 0 ? request.tools.map(functionTool) : undefined,
    stream: request.stream,
    truncate: false,
    // Otherwise a window that fills up in mid-answer slides past the question.
    shift: false,
    think: effort === "none" ? false : effort,
    options: { num_ctx: contextTokens, num_predict: maxTokens, temperature, seed },
  };
}

function stream(): StreamReader {
  const answer: Answer = { text: "", calls: [] };
  let thinking = "";
  let isDone = false;
  return {
    add(json) {
      const { data } = line.safeParse(json);
      if (!data) return false;
      answer.text += data.message.content ?? "";
      thinking += data.message.thinking ?? "";
      for (const each of data.message.tool_calls ?? []) answer.calls.push({ id: each.id ?? "", ...each.function });
      answer.cutOff = data.done_reason === "length";
      if (data.prompt_eval_count) answer.usage = { input: data.prompt_eval_count, output: data.eval_count ?? 0 };
      isDone ||= data.done === true;
      return true;
    },
    text: () => answer.text,
    isComplete: () => isDone,
    answer: () => ({ ...answer, ...(thinking && { native: { thinking } }) }),
  };
}

export const ollama: Api = {
  path: (base) => `${base.replace(/\/v1$/, "")}/api/chat`,
  optional: ["think", "truncate", "shift"],
  body,
  read(json) {
    const reader = stream();
    return reader.add(json) ? reader.answer() : undefined;
  },
  stream,
};
