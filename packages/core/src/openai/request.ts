import type { AssistantMessage, Message, ModelRequest } from "../model.ts";
import { isPortableId, uniqueIds } from "./call-ids.ts";
import { type Fields, isFields, parseJson, pickFields } from "./json.ts";

/** What one model has shown about itself. */
export interface Quirks {
  /** Parameters, and fields of its own messages, that it refuses. */
  refused: Set<string>;
  maxTokens: number;
  noImages: boolean;
  startsThinking: boolean;
}

export interface Target {
  model: string;
  /** The endpoint and the model: the owner of `native` fields. */
  provider: string;
  quirks: Quirks;
}

export interface WireRequest extends Fields {
  messages: Fields[];
}

const IMAGE_NOTE = "[An image was attached here, but this model could not read it.]";

export function wireRequest(request: ModelRequest, target: Target): WireRequest {
  const { refused, maxTokens } = target.quirks;
  const stream = request.onText && !refused.has("stream");
  const parameters = {
    [refused.has("max_tokens") ? "max_completion_tokens" : "max_tokens"]:
      request.maxTokens && Math.min(request.maxTokens, maxTokens),
    temperature: request.temperature,
    seed: request.seed,
    ...(stream && { stream: true, stream_options: { include_usage: true } }),
  };
  const tools = request.tools.map(({ name, description, parameters }) => ({
    type: "function",
    function: { name, description, parameters: { properties: {}, ...parameters } },
  }));
  return {
    model: target.model,
    messages: wireMessages(request.messages, target),
    ...(tools.length > 0 && { tools }),
    ...pickFields(parameters, (name, value) => value !== undefined && !refused.has(name)),
  };
}

/** Text that was cut inside an emoji holds half a character, which strict servers refuse as bad JSON. */
export function serialize(body: WireRequest): string {
  // A replacer is several times slower, and half a character shows in plain JSON as an escape.
  const json = JSON.stringify(body);
  if (!json.includes("\\ud")) return json;
  return JSON.stringify(body, (_, value: unknown) =>
    typeof value === "string" ? value.replace(/\p{Surrogate}/gu, "\ufffd") : value,
  );
}

function wireMessages(messages: Message[], { provider, quirks }: Target): Fields[] {
  const claimId = uniqueIds();
  let unanswered: { original: string; id: string }[] = [];

  function assistant({ content, calls = [], native }: AssistantMessage): Fields | undefined {
    const own = native?.provider === provider;
    const replayed = (fields?: Fields): Fields | undefined =>
      own && fields ? pickFields(fields, (name) => !quirks.refused.has(name)) : undefined;
    unanswered = [];
    const toolCalls = calls.map((call) => {
      const id = claimId(own || isPortableId(call.id) ? call.id : "");
      unanswered.push({ original: call.id, id });
      const name = call.name.replace(/[^\w-]/g, "_").slice(0, 64) || "unnamed";
      const args = isFields(parseJson(call.arguments)) ? call.arguments : "{}";
      return { ...replayed(call.native), id, type: "function", function: { name, arguments: args } };
    });
    const message = { ...replayed(native?.fields), role: "assistant", content: content.trim() ? content : null };
    if (toolCalls.length > 0) return { ...message, tool_calls: toolCalls };
    return message.content ? message : undefined;
  }

  const wired = messages.map((message): Fields | undefined => {
    switch (message.role) {
      case "system":
        return { role: "system", content: message.content };
      case "user":
        return { role: "user", content: userContent(message.content, message.images ?? [], quirks) };
      case "assistant":
        return assistant(message);
      default: {
        const call = unanswered.find(({ original }) => original === message.callId);
        unanswered = unanswered.filter((each) => each !== call);
        return call && { role: "tool", tool_call_id: call.id, content: message.content };
      }
    }
  });
  return wired.filter((message) => message !== undefined);
}

function userContent(text: string, images: string[], quirks: Quirks): string | Fields[] {
  if (images.length === 0) return text;
  if (quirks.noImages) return `${text}\n\n${IMAGE_NOTE}`.trim();
  const parts = images.map((url) => ({ type: "image_url", image_url: { url } }));
  return text.trim() ? [{ type: "text", text }, ...parts] : parts;
}
