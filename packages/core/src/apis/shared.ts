// What more than one wire format needs.

import { type Fields, isFields } from "@didactyl/util";
import * as z from "zod";
import type { ToolCall, ToolSpec } from "../model.ts";
import type { ApiMessage } from "./api.ts";

/** A count of tokens. A missing or malformed one must not spoil the answer that it came with. */
export const count = z.number().min(0).optional().catch(undefined);

/** A call's arguments, which some servers send as an object. */
export const argumentsText = z
  .unknown()
  .optional()
  .transform((value) => (typeof value === "string" ? value : value == null ? "" : JSON.stringify(value)));

export const functionTool = (spec: ToolSpec): Fields => ({ type: "function", function: spec });

export function splitDataUrl(url: string): { type: string; base64: string } {
  return { type: /^data:([^;,]*)/.exec(url)?.[1] ?? "", base64: url.slice(url.indexOf(",") + 1) };
}

export const CACHE_MARK = { cache_control: { type: "ephemeral" } };

/**
 * The messages that get a cache mark: the system text, the end of the earlier exchanges, and the last message.
 * The middle one still matches when the newest exchange is stored in another form than it was sent in.
 */
export function cacheMarks(messages: ApiMessage[]): Set<ApiMessage | undefined> {
  const newest = messages.findLastIndex(({ role }) => role === "user");
  return new Set([messages.findLast(({ role }) => role === "system"), messages[newest - 1], messages.at(-1)]);
}

/** One piece of an answer, in formats where reasoning, text and calls come as one list. */
export type Part = { reasoning: Fields } | { text: string } | { call: ToolCall };

/** Reasoning must go back in its place, so each piece is kept under `name` with the text or call that followed it. */
export function joinParts(parts: Part[], name: string): { text: string; calls: ToolCall[]; native?: Fields } {
  const texts: string[] = [];
  const calls: ToolCall[] = [];
  const leading: Fields[] = [];
  let pending: Fields[] = [];
  for (const part of parts) {
    if ("reasoning" in part) (texts.length + calls.length > 0 ? pending : leading).push(part.reasoning);
    else if ("text" in part) texts.push(part.text);
    else {
      calls.push(pending.length > 0 ? { ...part.call, native: { [name]: pending } } : part.call);
      pending = [];
    }
  }
  leading.push(...pending);
  return { text: texts.join(""), calls, ...(leading.length > 0 && { native: { [name]: leading } }) };
}

/** What `joinParts` kept. */
export function reasoningIn(native: Fields | undefined, name: string): Fields[] {
  return [native?.[name]].flat().filter(isFields);
}
