import { createParser } from "eventsource-parser";
import * as z from "zod";
import type { Clock } from "../clock.ts";
import { messageOf } from "../error.ts";
import { type Answer, wireAnswer } from "./answer.ts";
import { isFields, parseJson } from "./json.ts";
import { addChunk, wireChunk } from "./stream.ts";

/** A stream wraps every token in a few hundred bytes, so this leaves room for about 100,000 of them. */
export const MAX_RESPONSE_MIB = 32;

export interface Refusal {
  kind: "refusal";
  status: number;
  /** The server's words. They may hold the API key. */
  message: string;
  /** The message with the error's code, type and parameter, to match against. */
  evidence: string;
  retryAfterMs?: number;
}

export type Fault =
  | Refusal
  | { kind: "network"; message: string }
  | { kind: "timeout" | "too_large" | "garbled" | "cut_short" }
  | { kind: "blank"; cutOff: boolean };

export type Outcome = { kind: "answer"; answer: Answer } | Fault;

export interface Connection {
  url: URL;
  headers: Headers;
  fetch: typeof fetch;
  clock: Clock;
  timeoutMs: number;
}

/** One HTTP request, body included. Rejects only when `signal` aborts or `onContent` throws. */
export async function exchange(
  connection: Connection,
  body: string,
  signal: AbortSignal,
  onContent: (content: string) => void,
): Promise<Outcome> {
  signal.throwIfAborted();
  const controller = new AbortController();
  let interrupt = (): void => {};
  // A race, because an injected fetch may ignore the signal.
  const interrupted = new Promise<Fault>((resolve) => {
    interrupt = () => resolve({ kind: "timeout" });
  });
  const cancelTimer = connection.clock.after(connection.timeoutMs, interrupt);
  signal.addEventListener("abort", interrupt);
  try {
    const outcome = await Promise.race([interrupted, send(connection, body, controller.signal, onContent)]);
    signal.throwIfAborted();
    return outcome;
  } finally {
    cancelTimer();
    signal.removeEventListener("abort", interrupt);
    controller.abort();
  }
}

async function send(
  { url, headers, fetch, clock }: Connection,
  body: string,
  signal: AbortSignal,
  onContent: (content: string) => void,
): Promise<Outcome> {
  let response: Response;
  try {
    response = await fetch(url.href, { method: "POST", headers, body, signal });
  } catch (error) {
    return { kind: "network", message: networkReason(error) };
  }

  const streamed: Answer = { message: { content: "" } };
  let isStream = false;
  let ended: Outcome | undefined;
  const parser = createParser({
    onEvent({ data }) {
      isStream = true;
      ended ??= readEvent(data, streamed);
    },
  });

  // The body decides whether this is a stream: content types are often wrong.
  const reader = response.body?.getReader();
  signal.addEventListener("abort", () => reader?.cancel().catch(() => {}));
  const decoder = new TextDecoder();
  let text = "";
  let bytes = 0;
  while (reader && !ended && !signal.aborted) {
    const read = await reader.read().catch(() => undefined);
    if (!read && response.ok) return { kind: "cut_short" };
    if (!read || read.done) break;
    bytes += read.value.length;
    if (bytes > MAX_RESPONSE_MIB * 2 ** 20) return { kind: "too_large" };
    const piece = decoder.decode(read.value, { stream: true });
    if (!isStream) text += piece;
    if (response.ok) parser.feed(piece);
    if (isStream && !signal.aborted) onContent(streamed.message.content);
  }
  parser.feed("\n\n");
  if (isStream) return ended ?? (streamed.finishReason ? { kind: "answer", answer: streamed } : { kind: "cut_short" });

  const json = parseJson(text);
  const retryAfterMs = retryAfter(response.headers.get("retry-after"), clock);
  if (!response.ok) return { ...refusalOf(json ?? (text.includes("</") ? "" : text), response.status), retryAfterMs };
  const refusal = refusalInside(json);
  if (refusal) return { ...refusal, retryAfterMs };
  const parsed = wireAnswer.safeParse(json).data;
  if (!parsed) return { kind: "garbled" };
  const [choice] = parsed.choices;
  if (!choice) return { kind: "blank", cutOff: false };
  return {
    kind: "answer",
    answer: { message: choice.message, finishReason: choice.finish_reason, usage: parsed.usage },
  };
}

/** Returns an outcome if the event ends the stream. */
function readEvent(data: string, answer: Answer): Outcome | undefined {
  if (data.trim() === "[DONE]") return { kind: "answer", answer };
  if (!data.trim()) return undefined;
  const json = parseJson(data);
  const refusal = refusalInside(json);
  if (refusal) return refusal;
  const chunk = wireChunk.safeParse(json).data;
  if (!chunk) return { kind: "garbled" };
  addChunk(answer, chunk);
  return undefined;
}

/** An error inside an HTTP 200. It counts as a 502 unless it carries a status of its own. */
function refusalInside(json: unknown): Refusal | undefined {
  const choice: unknown = isFields(json) && Array.isArray(json.choices) ? json.choices[0] : undefined;
  const failed = [json, choice]
    .filter(isFields)
    .find((each) => each.error || each.object === "error" || each.finish_reason === "error");
  if (!failed) return undefined;
  const error = isFields(failed.error) ? failed.error : failed;
  const status = z.coerce.number().min(400).max(599).catch(502).parse(error.code);
  return refusalOf(failed, status);
}

function refusalOf(body: unknown, status: number): Refusal {
  const outer: unknown = Array.isArray(body) ? body[0] : body;
  const inner = isFields(outer) ? (outer.error ?? outer) : outer;
  const error = isFields(inner) ? inner : { message: inner };
  const join = (...values: unknown[]): string =>
    values
      .filter(Boolean)
      .map((value) => (typeof value === "string" ? value : JSON.stringify(value)))
      .join(" ");
  // OpenRouter puts the upstream provider's words in `metadata.raw`.
  const message = join(error.message ?? error.detail, isFields(error.metadata) && error.metadata.raw);
  return {
    kind: "refusal",
    status,
    message,
    evidence: join(error.code, error.type, error.param, message).slice(0, 4000),
  };
}

function retryAfter(header: string | null, clock: Clock): number | undefined {
  if (!header) return undefined;
  const ms = Number.isNaN(Number(header)) ? Date.parse(header) - clock.now() : Number(header) * 1000;
  return Number.isNaN(ms) ? undefined : ms;
}

function networkReason(error: unknown): string {
  const cause = error instanceof Error ? (error.cause ?? error) : error;
  return isFields(cause) && typeof cause.code === "string" ? cause.code : messageOf(cause);
}
