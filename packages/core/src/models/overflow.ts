// Reads a refusal that says a request is too long. One in words that are not known here is found out by `isolate.ts`.
import type { Refusal } from "./refusal.ts";

const OVERFLOW = [
  /context[_ -](length|window|size|limit)|exceed_context/i, // OpenAI, OpenRouter, vLLM, llama.cpp, Ollama
  /(prompt|input|request|conversation|messages?) (is |are |was )?too (long|large)/i, // Anthropic, Bedrock, Groq
  /(input|prompt)( token count| length| tokens)?.{0,40}exceed/i, // Gemini, OpenRouter, Z.ai
  /maximum (model|prompt) length|reduce the length of the messages/i, // vLLM, xAI, Groq
  /token limit|too many (input )?tokens|range of input length|`inputs` (tokens|must have)/i, // Moonshot, DashScope, TGI
];

/** These share words with an overflow, but are about an account, a deadline or the answer's own limit. */
const OTHER_LIMIT =
  /throttl|please wait|deadline exceeded|quota|daily|monthly|per day|max_\w*tokens\W? must be less|(output|completion) token limit/i;

const NUMBER = /(?<![\w.-])(\d{1,3}(?:,\d{3})+|\d{3,})(?![\w-]|[.,]\d)/g;
/** What stands before the limit, where a refusal names several numbers. */
const BEFORE_LIMIT =
  /(context|maximum|limit|n_ctx|<=|less than|at most|\[1,)(?!.*\b(by|request|input|prompt cont))[^\d.]{0,40}$/i;
const AFTER_LIMIT = /^( tokens?)? (maximum|max|limit|context)/i;

export function isOverflow({ status, evidence }: Refusal): boolean {
  // A limit on tokens a minute passes, unless this one request is larger than the limit.
  if (status === 429) return /request too large/i.test(evidence);
  return status === 413 || (!OTHER_LIMIT.test(evidence) && OVERFLOW.some((words) => words.test(evidence)));
}

/**
 * The window that a refusal names. `sent` is our estimate of the request with its answer, and rules out numbers that
 * cannot be the window, such as a limit in bytes.
 */
export function limitIn({ message }: Refusal, sent: number): number | undefined {
  if (/\b(bytes|characters|chars)\b/i.test(message)) return undefined;
  const numbers = [...message.matchAll(NUMBER)]
    .map(({ 0: text, index }) => ({
      value: Number(text.replaceAll(",", "")),
      isBefore: BEFORE_LIMIT.test(message.slice(Math.max(0, index - 60), index)),
      isAfter: AFTER_LIMIT.test(message.slice(index + text.length)),
    }))
    .filter(({ value }) => value >= 1000);
  const values = [...new Set(numbers.map(({ value }) => value))].sort((a, b) => b - a);
  // "197000 + 21333 > 200000" has the limit last. Otherwise the largest of several numbers is what was sent.
  const compared = Number(/\d > (\d{4,})/.exec(message)?.[1]) || undefined;
  const named = numbers.find(({ isAfter }) => isAfter) ?? numbers.find(({ isBefore }) => isBefore);
  // A small number with no name is more likely the space for the answer.
  const unnamed = values.slice(1, 2).find((value) => value >= 2000 && value > sent / 4);
  const limit = compared ?? named?.value ?? unnamed;
  return limit && limit < sent * 4 ? limit : undefined;
}
