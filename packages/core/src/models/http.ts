// One HTTP request to a model server: its deadline, its size limit, and a body that is whole or streamed.

import { type Clock, elapsed, type Fields, isFields, messageOf, parseJson, timerSlot } from "@didactyl/util";
import { createParser } from "eventsource-parser";
import type { Answer, Api, StreamReader } from "../apis/api.ts";
import { type Refusal, refusalInside, refusalOf } from "./refusal.ts";

/** A stream wraps every token in a few hundred bytes, so this leaves room for about 100,000 of them. */
export const MAX_RESPONSE_MIB = 32;
/** A stream with this much text is a model that cannot stop. It is ended, and counts as cut off. */
const MAX_STREAMED_CHARACTERS = 500_000;

/** Node's `fetch` gives up by itself when a response has not begun by then. */
const NODE_PATIENCE_SECONDS = 300;

export type Fault =
  | Refusal
  | { kind: "network"; message: string }
  | { kind: "timeout" /** If it was not our own deadline. */; seconds?: number }
  | { kind: "too_large" | "garbled" | "cut_short" }
  | { kind: "blank"; cutOff: boolean };

/** The part of `fetch` that requests to a model use. The global `fetch` is one. */
export type ModelFetch = (
  url: string,
  init: { method: string; headers: Headers; body?: string; signal: AbortSignal },
) => Promise<ModelResponse>;

export interface ModelResponse extends Pick<Response, "ok" | "status"> {
  headers: Pick<Headers, "get">;
  body: { getReader(): { read(): Promise<{ done?: boolean; value?: Uint8Array }>; cancel(): Promise<void> } } | null;
}

export interface HttpRequest {
  url: URL;
  headers: Headers;
  /** Without one, the request is a GET. */
  body?: Fields;
  fetch: ModelFetch;
  clock: Clock;
  timeoutMs: number;
  signal?: AbortSignal;
}

type Whole = { kind: "json"; json: unknown };
type Answered = { kind: "answer"; answer: Answer };

/** Text that was cut inside an emoji holds half a character, which strict servers refuse as bad JSON. */
function serialize(body: Fields): string {
  // A replacer is several times slower, and half a character shows in plain JSON as an escape.
  const json = JSON.stringify(body);
  if (!json.includes("\\ud")) return json;
  return JSON.stringify(body, (_, value: unknown) =>
    typeof value === "string" ? value.replace(/\p{Surrogate}/gu, "\ufffd") : value,
  );
}

/** Sends the request and has `read` take the response, within the deadline. A signal that fires ends it as a timeout. */
async function send<Result>(
  { url, headers, body, fetch, clock, timeoutMs, signal }: HttpRequest,
  read: (response: ModelResponse, ended: AbortSignal) => Promise<Result>,
): Promise<Result | Fault> {
  const controller = new AbortController();
  let interrupt = (): void => {};
  // A race, because an injected fetch may ignore the signal.
  const interrupted = new Promise<Fault>((resolve) => {
    interrupt = () => resolve({ kind: "timeout" });
  });
  const deadline = timerSlot(clock);
  function setDeadline(): void {
    const dueAt = elapsed(clock) + timeoutMs;
    // A timer that comes late shows that the process was asleep, which is not the model's fault.
    deadline.set(timeoutMs, () => (elapsed(clock) - dueAt > 1000 ? setDeadline() : interrupt()));
  }
  setDeadline();
  signal?.addEventListener("abort", interrupt);
  async function attempt(): Promise<Result | Fault> {
    let response: ModelResponse;
    try {
      const init = { method: body ? "POST" : "GET", headers, body: body && serialize(body), signal: controller.signal };
      response = await fetch(url.href, init);
    } catch (error) {
      return networkFault(error);
    }
    return read(response, controller.signal);
  }
  try {
    return await Promise.race([interrupted, attempt()]);
  } finally {
    deadline.clear();
    signal?.removeEventListener("abort", interrupt);
    // With no reason given, one is made with a stack trace, for every request.
    controller.abort("ended");
  }
}

/** Hands the body to `take` piece by piece, until that gives false. */
async function readBody(
  response: ModelResponse,
  ended: AbortSignal,
  take: (piece: string) => boolean,
): Promise<Fault | undefined> {
  const reader = response.body?.getReader();
  ended.addEventListener("abort", () => reader?.cancel().catch(() => {}));
  const decoder = new TextDecoder();
  for (let bytes = 0; reader; ) {
    const read = await reader.read().catch(() => undefined);
    if (!read && response.ok) return { kind: "cut_short" };
    if (!read?.value || ended.aborted) break;
    bytes += read.value.length;
    if (bytes > MAX_RESPONSE_MIB * 2 ** 20) return { kind: "too_large" };
    if (!take(decoder.decode(read.value, { stream: true }))) break;
  }
  return undefined;
}

function wholeOf(response: ModelResponse, text: string, clock: Clock): Whole | Refusal {
  const json = parseJson(text);
  const refusal = response.ok
    ? refusalInside(json)
    : refusalOf(json ?? (text.includes("</") ? "" : text), response.status);
  return refusal
    ? { ...refusal, retryAfterMs: retryAfter(response.headers.get("retry-after"), clock) }
    : { kind: "json", json };
}

export function requestJson(request: HttpRequest): Promise<Whole | Fault> {
  return send(request, async (response, ended) => {
    let text = "";
    const fault = await readBody(response, ended, (piece) => {
      text += piece;
      return true;
    });
    return fault ?? wholeOf(response, text, request.clock);
  });
}

/** Splits a body into events: server-sent ones, or lines of JSON as Ollama writes them. */
function eventSplitter(onEvent: (data: string) => void): (piece: string) => void {
  const parser = createParser({ onEvent: ({ data }) => onEvent(data) });
  let feed: ((piece: string) => void) | undefined;
  let rest = "";
  function feedLines(piece: string): void {
    const lines = piece.split("\n");
    lines[0] = rest + lines[0];
    rest = lines.pop() ?? "";
    // Only a stream's lines have `done`. Any other JSON is a whole answer, and is read at the end.
    for (const line of lines) if (/"(done|error)":/.test(line) && parseJson(line)) onEvent(line);
  }
  return (piece) => {
    if (piece.trim()) feed ??= piece.trimStart().startsWith("{") ? feedLines : parser.feed;
    feed?.(piece);
  };
}

/** Rejects only if `onText`, which gets a stream's text so far, throws. */
export function requestAnswer(
  request: HttpRequest,
  api: Api,
  onText: (text: string) => void,
): Promise<Answered | Fault> {
  return send(request, async (response, ended): Promise<Answered | Fault> => {
    // The body decides whether this is a stream: content types are often wrong.
    let stream: StreamReader | undefined;
    let end: Answered | Fault | undefined;
    let text = "";
    const feed = eventSplitter((data) => {
      stream ??= api.stream();
      end ??= readEvent(data.trim(), stream);
    });
    const fault = await readBody(response, ended, (piece) => {
      if (!stream) text += piece;
      if (response.ok) feed(piece);
      if (stream) onText(stream.text());
      return !end;
    });
    if (fault) return fault;
    if (stream || !text.trimStart().startsWith("{")) feed("\n\n");
    if (stream)
      return end ?? (stream.isComplete() ? { kind: "answer", answer: stream.answer() } : { kind: "cut_short" });
    const whole = wholeOf(response, text, request.clock);
    if (whole.kind !== "json") return whole;
    const answer = api.read(whole.json);
    return answer ? { kind: "answer", answer } : { kind: "garbled" };
  });
}

/** Gives an outcome if the event ends the stream. */
function readEvent(data: string, stream: StreamReader): Answered | Fault | undefined {
  if (!data) return undefined;
  if (data === "[DONE]") return { kind: "answer", answer: stream.answer() };
  const json = parseJson(data);
  const fault = refusalInside(json) ?? (stream.add(json) ? undefined : ({ kind: "garbled" } as const));
  if (fault || stream.text().length <= MAX_STREAMED_CHARACTERS) return fault;
  return { kind: "answer", answer: { ...stream.answer(), cutOff: true } };
}

export function retryAfter(header: string | null, clock: Clock): number | undefined {
  if (!header) return undefined;
  const ms = Number.isNaN(Number(header)) ? Date.parse(header) - clock.now() : Number(header) * 1000;
  return Number.isNaN(ms) ? undefined : ms;
}

export function networkFault(error: unknown): Fault {
  const cause = error instanceof Error ? (error.cause ?? error) : error;
  const message = isFields(cause) && typeof cause.code === "string" ? cause.code : messageOf(cause);
  return message === "UND_ERR_HEADERS_TIMEOUT"
    ? { kind: "timeout", seconds: NODE_PATIENCE_SECONDS }
    : { kind: "network", message };
}
