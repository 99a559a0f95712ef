import type { Fields } from "@didactyl/util";
import type { ApiMessage, ApiRequest } from "../api.ts";
import { CACHE_MARK, cacheMarks, functionTool } from "../shared.ts";

/** Among `refused`: the server objected to how results were named, whether to a `name` or to the lack of one. */
export const RESULT_NAMES = "result names";
/** Among `refused`: the server wants a string, even an empty one, beside a message's calls. */
export const NULL_CONTENT = "null content";

function contentOf(message: ApiMessage, isMarked: boolean): string | Fields[] {
  const { content } = message;
  const images = (message.role === "user" && message.images) || [];
  if (images.length === 0 && !(isMarked && content.trim())) return content;
  const text = content.trim() ? [{ type: "text", text: content, ...(isMarked && CACHE_MARK) }] : [];
  return [...text, ...images.map((url) => ({ type: "image_url", image_url: { url } }))];
}

export function chatBody(request: ApiRequest): Fields {
  const { model, provider, refused } = request;
  // Behind a gateway too, Claude caches nothing without marks.
  const marked = cacheMarks(/claude/i.test(model) && !refused.has("cache_control") ? request.messages : []);
  // Gemini is reported to need the name, and some gateways refuse it.
  const namesResults = /gemini/i.test(model) !== refused.has(RESULT_NAMES);

  function wire(message: ApiMessage): Fields {
    const { role } = message;
    const content = contentOf(message, marked.has(message));
    if (message.role === "tool")
      return { role, tool_call_id: message.callId, content, ...(namesResults && { name: message.name }) };
    if (message.role !== "assistant") return { role, content };
    const calls = message.calls.map(({ id, name, arguments: args, native }) => ({
      ...native,
      id,
      type: "function",
      function: { name, arguments: args },
    }));
    const said = content || (refused.has(NULL_CONTENT) ? "" : null);
    return { ...message.native, role, content: said, ...(calls.length > 0 && { tool_calls: calls }) };
  }

  const stream = request.stream && !refused.has("stream");
  return {
    model,
    messages: request.messages.map(wire),
    tools: request.tools.length > 0 ? request.tools.map(functionTool) : undefined,
    [refused.has("max_tokens") ? "max_completion_tokens" : "max_tokens"]: request.maxTokens,
    temperature: request.temperature,
    seed: request.seed,
    reasoning_effort: request.reasoningEffort,
    prompt_cache_key: provider === "openai" ? request.cacheKey : undefined,
    session_id: provider === "openrouter" ? request.cacheKey : undefined,
    ...(stream && { stream: true, stream_options: { include_usage: true } }),
  };
}
