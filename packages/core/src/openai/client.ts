import { type Clock, sleep, systemClock } from "../clock.ts";
import { DidactylError } from "../error.ts";
import type { Completion, Model, ModelRequest } from "../model.ts";
import { completionOf } from "./answer.ts";
import { diagnose } from "./diagnosis.ts";
import { completionsUrl, requestHeaders } from "./endpoint.ts";
import { exchange, type Fault } from "./exchange.ts";
import { imagesRefused, learn } from "./learning.ts";
import { type Quirks, serialize, type WireRequest, wireRequest } from "./request.ts";
import { visibleSoFar } from "./thinking.ts";

export interface OpenAIOptions {
  /** With or without `/v1`. A longer path is taken as it is. */
  baseUrl: string;
  apiKey?: string;
  model: string;
  maxTokens?: number;
  temperature?: number;
  /** For one attempt, from sending to the last byte. Two minutes by default. */
  timeoutMs?: number;
  headers?: Record<string, string>;
  fetch?: typeof fetch;
  clock?: Clock;
}

export interface Patience {
  retries: number;
  /** A longer `Retry-After` fails at once. */
  longestWaitMs: number;
}

export interface Client extends Model {
  complete(request: ModelRequest, patience?: Patience): Promise<Completion>;
}

const PATIENT: Patience = { retries: 3, longestWaitMs: 60_000 };
const FIRST_WAIT_MS = 500;
const MAX_ADJUSTMENTS = 8;

/** A model behind any server that speaks OpenAI's chat completions. Responses over 32 MiB are refused. */
export function openaiCompatible(options: OpenAIOptions): Model {
  return createClient(options);
}

export function createClient(options: OpenAIOptions): Client {
  const { clock = systemClock, timeoutMs = 120_000, fetch = (input, init) => globalThis.fetch(input, init) } = options;
  const url = completionsUrl(options.baseUrl);
  const model = options.model.trim();
  const apiKey = options.apiKey?.trim().replace(/^bearer\s+/i, "") ?? "";
  const connection = { url, headers: requestHeaders(url, apiKey, options.headers), fetch, clock, timeoutMs };
  const others = [...Object.values(options.headers ?? {}), ...url.searchParams.values()];
  const secrets = [apiKey, encodeURIComponent(apiKey), ...others.filter((value) => value.length >= 8)].filter(Boolean);
  const subject = { host: url.host, model, timeoutMs, hasKey: secrets.length > 0, secrets };
  const quirks: Quirks = { refused: new Set(), maxTokens: Infinity, noImages: false, startsThinking: false };
  const target = { model, provider: `${url.origin}${url.pathname} ${model}`, quirks };

  async function attempt(
    request: ModelRequest,
    body: WireRequest,
    show: (text: string) => void,
  ): Promise<Completion | Fault> {
    const outcome = await exchange(connection, serialize(body), request.signal, (content) => {
      if (request.onText) show(visibleSoFar(content, quirks.startsThinking));
    });
    if (outcome.kind !== "answer") return outcome;
    const completion = completionOf(outcome.answer, request.messages, target);
    const { content, calls, cutOff = false } = completion.message;
    if (!content && !calls) return { kind: "blank", cutOff };
    show(content);
    return completion;
  }

  async function complete(given: ModelRequest, patience: Patience = PATIENT): Promise<Completion> {
    const request = {
      ...given,
      maxTokens: given.maxTokens ?? options.maxTokens,
      temperature: given.temperature ?? options.temperature,
    };
    let shown = "";
    const show = (text: string): void => {
      if (text !== shown) request.onText?.(text);
      shown = text;
    };
    let badImages = false;
    let retries = 0;
    let adjustments = 0;
    for (;;) {
      const body = wireRequest(request, badImages ? { ...target, quirks: { ...quirks, noImages: true } } : target);
      const result = await attempt(request, body, show);
      if (!("kind" in result)) return result;
      show("");

      if (result.kind === "refusal" && adjustments < MAX_ADJUSTMENTS) {
        const images = imagesRefused(result, body);
        if (images) badImages = true;
        if (images === "any") quirks.noImages = true;
        if (images || learn(result, body, quirks)) {
          adjustments++;
          continue;
        }
      }

      const { code, message, temporary } = diagnose(result, subject);
      const askedWaitMs = (result.kind === "refusal" && result.retryAfterMs) || 0;
      if (!temporary || retries >= patience.retries || askedWaitMs > patience.longestWaitMs) {
        throw new DidactylError(code, message);
      }
      const backOffMs = FIRST_WAIT_MS * 2 ** retries++ * (0.75 + Math.random() / 2);
      await sleep(clock, Math.max(askedWaitMs, backOffMs), request.signal);
    }
  }

  return { name: model, complete };
}
