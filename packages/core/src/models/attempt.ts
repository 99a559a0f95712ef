// One request to one model: its body with the model's quirks allowed for, and what came of it.

import { type Fields, isFields, pickFields } from "@didactyl/util";
import type { ApiName, ApiUsage } from "../apis/api.ts";
import { DEFAULT_MAX_TOKENS } from "../apis/messages.ts";
import { APIS } from "../apis/table.ts";
import type { Completion, ModelRequest, ToolSpec } from "../model.ts";
import { estimateTokens, tokensOf, tokensOfRequest } from "../tokens.ts";
import { messageOfAnswer, priced, readsWeb } from "./completion.ts";
import type { Addressee } from "./diagnosis.ts";
import { type Endpoint, headersFor, urlAt } from "./endpoint.ts";
import { type Fault, requestAnswer } from "./http.ts";
import type { ModelOptions, Prices } from "./options.ts";
import type { Quirks } from "./quirks.ts";
import { refusalOf } from "./refusal.ts";
import { portableSpec } from "./schema.ts";
import { visibleSoFar, withoutThinking } from "./thinking.ts";
import { portableTranscript } from "./transcript.ts";
import type { WindowTracker } from "./window.ts";

/** `extraBody` cannot replace these. */
const RESERVED = ["model", "messages", "input", "instructions", "system", "stream"];

/** A filter goes on stopping answers while its cause is in the thread, so it counts as a refusal. */
const FILTERED = refusalOf("Its content filter stopped the answer.", 400);

/** One model at one endpoint, with all that is known of it. */
export interface Target extends Addressee {
  endpoint: Endpoint;
  options: ModelOptions;
  quirks: Quirks;
  window: WindowTracker;
  listedPrices?: Prices;
  /** The wire format of its last answer. */
  answeredIn?: ApiName;
}

export type Outcome = { kind: "completion"; completion: Completion } | Fault;

/** Names the endpoint, the wire format and the model: the only one that gets a message's `native` fields back. */
export function ownerOf({ endpoint: { base }, model, quirks }: Target): string {
  return `${base.origin}${APIS[quirks.api].path(base.pathname.replace(/\/$/, ""))} ${model}`;
}

export function toolsSent({ tools }: ModelRequest, { badTools, maxTools }: Quirks): ToolSpec[] {
  return tools.filter(({ name }) => !badTools.has(name)).slice(0, maxTools);
}

export function maxTokensSent(request: ModelRequest, { quirks, window }: Target): number | undefined {
  // Messages has a default of ours, which may be too high for this model.
  const asked = request.maxTokens ?? (quirks.api === "messages" ? DEFAULT_MAX_TOKENS : undefined);
  return asked && Math.min(asked, quirks.maxTokens, window.answerTokens(tokensOfRequest(request)));
}

export function bodyOf(request: ModelRequest, target: Target): Fields {
  const { endpoint, model, options, quirks } = target;
  const body = APIS[quirks.api].body({
    model,
    provider: endpoint.provider,
    messages: portableTranscript(request.messages, ownerOf(target), quirks),
    tools: toolsSent(request, quirks).map((spec) => portableSpec(spec, quirks.schemas)),
    stream: request.onText !== undefined,
    maxTokens: maxTokensSent(request, target),
    temperature: request.temperature,
    seed: request.seed,
    reasoningEffort: quirks.reasoningEffort ?? options.reasoningEffort,
    cacheKey: request.cacheKey,
    contextTokens: target.window.current()?.tokens,
    refused: quirks.refused,
  });
  for (const [name, extra] of Object.entries(options.extraBody ?? {})) {
    const ours = body[name];
    if (RESERVED.includes(name)) continue;
    if (Array.isArray(ours) && Array.isArray(extra)) body[name] = [...ours, ...extra];
    else body[name] = isFields(ours) && isFields(extra) ? { ...ours, ...extra } : extra;
  }
  return pickFields(body, (name, value) => value !== undefined && !quirks.refused.has(name));
}

/** The parameters of a request that it could do without. */
export function optionalParameters(request: ModelRequest, target: Target): string[] {
  const body = bodyOf(request, target);
  const extra = Object.keys(target.options.extraBody ?? {}).filter((name) => ![...RESERVED, "tools"].includes(name));
  // A cache mark sits inside a message. In a message's text, the quotes would be escaped.
  const isSent = (name: string): boolean =>
    name in body || (name === "cache_control" && JSON.stringify(body).includes('"cache_control":'));
  return [...new Set([...APIS[target.quirks.api].optional, ...extra])].filter(isSent);
}

/** Sends the request once, and reports what that may have cost. Rejects only if its signal fires or a listener throws. */
export async function attempt(request: ModelRequest, target: Target): Promise<Outcome> {
  const { endpoint, options, quirks, timeoutMs } = target;
  const { signal, onText } = request;
  signal.throwIfAborted();
  const api = APIS[quirks.api];
  const { fetch, clock } = endpoint;
  const headers = headersFor(endpoint, api.headers?.(endpoint.apiKey));
  const http = {
    url: urlAt(endpoint, api.path),
    headers,
    body: bodyOf(request, target),
    fetch,
    clock,
    timeoutMs,
    signal,
  };
  let streamed = "";
  const outcome = await requestAnswer(http, api, (text) => {
    streamed = text;
    onText?.(visibleSoFar(text, quirks.startsThinking));
  });

  const size = tokensOfRequest({ messages: request.messages, tools: toolsSent(request, quirks) });
  function bill(usage: ApiUsage): Completion["usage"] {
    const cost = priced(usage, options.prices, target.listedPrices);
    request.onUsage?.(cost);
    return cost;
  }
  if (outcome.kind !== "answer") {
    const wasWorkedOn = streamed || ["timeout", "cut_short", "too_large"].includes(outcome.kind);
    if (wasWorkedOn) bill({ input: size, output: estimateTokens(streamed) });
    signal.throwIfAborted();
    return outcome;
  }

  const { answer } = outcome;
  const { text, openedByTemplate } = withoutThinking(answer.text);
  quirks.startsThinking = openedByTemplate || (quirks.startsThinking && !text);
  const message = messageOfAnswer(
    { ...answer, readWeb: answer.readWeb || readsWeb(options) },
    text,
    request,
    ownerOf(target),
  );
  const counted = answer.usage && answer.usage.input + answer.usage.output > 0 ? answer.usage : undefined;
  const usage = bill(counted ?? { input: size, output: tokensOf({ ...message, content: answer.text }) });
  // Images, and pages that the model read, are in the server's count at sizes that we cannot know.
  const isComparable =
    !message.foreign && !request.messages.some((each) => each.role === "user" && each.images?.length);
  target.window.accepted(size, isComparable ? counted?.input : undefined);
  signal.throwIfAborted();
  if (!message.content && !message.calls)
    return answer.filtered ? FILTERED : { kind: "blank", cutOff: message.cutOff ?? false };
  return { kind: "completion", completion: { message, ...(counted && { usage }) } };
}
