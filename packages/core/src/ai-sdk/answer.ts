// Gathers what a provider of the SDK gives, whole or streamed, into an answer.

import type { Fields } from "@didactyl/util";
import * as z from "zod";
import type { Answer } from "../apis/api.ts";

const count = z.number().nullish();
/** Version 2 of the SDK's model interface has a bare number. */
const tokens = z
  .preprocess(
    (given) => (typeof given === "object" ? given : { total: given }),
    z.object({ total: count, cacheRead: count, cacheWrite: count }).nullable(),
  )
  .optional();
const partSchema = z.object({
  type: z.string(),
  id: z.string().optional(),
  text: z.string().optional(),
  delta: z.string().optional(),
  toolCallId: z.string().default(""),
  toolName: z.string().default(""),
  input: z.string().catch(""),
  providerExecuted: z.boolean().optional(),
  providerMetadata: z.record(z.string(), z.unknown()).optional(),
  finishReason: z.union([z.string(), z.object({ unified: z.string() }).transform(({ unified }) => unified)]).optional(),
  usage: z.object({ inputTokens: tokens, outputTokens: tokens, cachedInputTokens: count }).optional(),
  error: z.unknown().optional(),
});

export interface AnswerReader {
  answer: Answer;
  /** Undefined until the provider has finished. */
  finishReason?: string;
  /** Takes a part of a result's content or of a stream. Throws the error that a stream reports. */
  add(part: unknown): void;
}

export function answerReader(): AnswerReader {
  const answer: Answer = { text: "", calls: [] };
  /** Signatures and the like must go back with the message, or the provider refuses the next request. */
  const reasoning = new Map<string | number, { type: "reasoning"; text: string; providerOptions?: Fields }>();
  const reader: AnswerReader = { answer, add };

  function add(given: unknown): void {
    const part = partSchema.parse(given);
    const { type, providerMetadata, usage } = part;
    const text = part.delta ?? part.text ?? "";
    if (type === "error") throw part.error;
    if (type === "source" || type === "tool-result" || part.providerExecuted) answer.readWeb = true;
    else if (type === "tool-call") {
      const native = providerMetadata && { native: providerMetadata };
      answer.calls.push({ id: part.toolCallId, name: part.toolName, arguments: part.input, ...native });
    } else if (/^text(-start|-delta|-end)?$/.test(type)) {
      answer.text += text;
      if (providerMetadata) answer.native = { ...answer.native, text: providerMetadata };
    } else if (/^reasoning(-start|-delta|-end)?$/.test(type)) {
      const key = part.id ?? reasoning.size;
      const before = reasoning.get(key);
      const providerOptions = providerMetadata ?? before?.providerOptions;
      reasoning.set(key, { type: "reasoning", text: (before?.text ?? "") + text, providerOptions });
      answer.native = { ...answer.native, reasoning: [...reasoning.values()] };
    } else if (type === "finish") {
      reader.finishReason = part.finishReason;
      answer.cutOff = part.finishReason === "length";
      answer.filtered = part.finishReason === "content-filter";
      answer.usage = {
        input: usage?.inputTokens?.total ?? 0,
        output: usage?.outputTokens?.total ?? 0,
        cached: usage?.inputTokens?.cacheRead ?? usage?.cachedInputTokens ?? 0,
        cacheWritten: usage?.inputTokens?.cacheWrite ?? 0,
      };
    }
  }
  return reader;
}
