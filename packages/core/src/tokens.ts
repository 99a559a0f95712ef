// No tokenizer is shipped. These estimates size requests, and each model corrects them by its server's counts.
import type { Message, ModelRequest, ToolSpec } from "./model.ts";

/** What a chat template adds around a message, a call or a tool. */
const FRAME_TOKENS = 5;
const IMAGE_TOKENS = 800;

/** Latin letters run four to a token. Digits and other alphabets run two, and CJK and emoji about one. */
function quarterTokens(code: number): number {
  return code < 0x80 ? (code >= 0x30 && code <= 0x39 ? 2 : 1) : code < 0x800 ? 2 : 4;
}

/**
 * A rough count of tokens, made without any model's tokenizer.
 *
 * @example
 * estimateTokens("Good morning"); // 3
 */
export function estimateTokens(text: string): number {
  let quarters = 0;
  for (let at = 0; at < text.length; at++) quarters += quarterTokens(text.charCodeAt(at));
  return Math.ceil(quarters / 4);
}

/**
 * The text, or if it is over `tokens` its start and then `mark`.
 *
 * @example
 * const shown = cutToTokens(pageText, 2000);
 */
export function cutToTokens(text: string, tokens: number, mark = "… [cut]"): string {
  if (text.length <= tokens || estimateTokens(text) <= tokens) return text;
  let end = 0;
  for (let left = 4 * (tokens - estimateTokens(mark)); left >= quarterTokens(text.charCodeAt(end)); end++)
    left -= quarterTokens(text.charCodeAt(end));
  return text.slice(0, end).replace(/[\ud800-\udbff]$/, "") + mark;
}

/** A thread's messages are measured again with every request, and are not changed once made. */
const measured = new WeakMap<Message | ToolSpec, number>();

export function tokensOf(item: Message | ToolSpec): number {
  let tokens = measured.get(item);
  if (tokens !== undefined) return tokens;
  tokens = FRAME_TOKENS + estimateTokens("role" in item ? item.content : JSON.stringify(item));
  if ("role" in item && item.role === "user") tokens += IMAGE_TOKENS * (item.images?.length ?? 0);
  if ("role" in item && item.role === "assistant")
    for (const call of item.calls ?? []) tokens += FRAME_TOKENS + estimateTokens(call.name + call.arguments);
  measured.set(item, tokens);
  return tokens;
}

/**
 * The estimated tokens of a request's messages and tools together.
 *
 * @example
 * const fits = tokensOfRequest({ messages, tools }) <= room;
 */
export function tokensOfRequest({
  messages = [],
  tools = [],
}: Partial<Pick<ModelRequest, "messages" | "tools">>): number {
  let tokens = 0;
  for (const message of messages) tokens += tokensOf(message);
  for (const tool of tools) tokens += tokensOf(tool);
  return tokens;
}
