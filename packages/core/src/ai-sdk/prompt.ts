// Our messages in the form that the SDK's providers take. Its versions differ only in how a file is given.

import { type Fields, parseJson } from "@didactyl/util";
import type { ApiMessage } from "../apis/api.ts";

function imagePart(url: string, version: string): Fields {
  const [, mediaType = "image/*", data = ""] = /^data:([^;,]+)[^,]*,(.*)$/s.exec(url) ?? [];
  return { type: "file", mediaType, data: version === "v2" || version === "v3" ? data : { type: "data", data } };
}

const textParts = (text: string, providerOptions?: unknown): Fields[] =>
  text ? [{ type: "text", text, providerOptions }] : [];

function contentOf(message: ApiMessage, version: string): string | unknown[] {
  switch (message.role) {
    case "system":
      return message.content;
    case "user":
      return [...textParts(message.content), ...(message.images ?? []).map((url) => imagePart(url, version))];
    case "assistant":
      return [
        ...[message.native?.reasoning ?? []].flat(),
        ...textParts(message.content, message.native?.text),
        ...message.calls.map((call) => ({
          type: "tool-call",
          toolCallId: call.id,
          toolName: call.name,
          input: parseJson(call.arguments),
          providerOptions: call.native,
        })),
      ];
    case "tool": {
      const output = { type: "text", value: message.content };
      return [{ type: "tool-result", toolCallId: message.callId, toolName: message.name, output }];
    }
  }
}

export function promptOf(messages: ApiMessage[], version: string): Fields[] {
  const prompt: { role: string; content: string | unknown[] }[] = [];
  for (const message of messages) {
    const [last, content] = [prompt.at(-1), contentOf(message, version)];
    // Gemini wants the results of one completion in one message, as the SDK's own loop sends them.
    if (message.role === "tool" && last?.role === "tool") last.content = [last.content, content].flat();
    else prompt.push({ role: message.role, content });
  }
  return prompt;
}
