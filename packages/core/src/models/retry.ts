// Sends a request until it is answered. After a refusal the request is changed, and after a passing fault it waits.

import { DidactylError, pause } from "@didactyl/util";
import type { ApiName } from "../apis/api.ts";
import type { Completion, ModelRequest } from "../model.ts";
import { tokensOfRequest } from "../tokens.ts";
import { attempt, maxTokensSent, type Target, toolsSent } from "./attempt.ts";
import { type Diagnosis, diagnose, overflowOf } from "./diagnosis.ts";
import type { Fault } from "./http.ts";
import { isolate, mayHaveCause } from "./isolate.ts";
import { imagesRefused, learn } from "./learning.ts";
import type { Patience } from "./options.ts";
import { limitIn } from "./overflow.ts";
import { waitBeforeRetry } from "./patience.ts";
import type { Refusal } from "./refusal.ts";
import { withoutImages } from "./transcript.ts";

const MAX_ADJUSTMENTS = 16;
/** Ollama's own default. */
const SMALLEST_OLLAMA_WINDOW = 4096;

const failure = ({ code, message }: Diagnosis): DidactylError => new DidactylError(code, message);

/** The wire format to try instead, if the fault says that this one is wrong for the server or the model. */
function otherApi(fault: Fault, api: ApiName): ApiName | undefined {
  if (fault.kind !== "refusal") return fault.kind === "garbled" && api !== "chat" ? "chat" : undefined;
  if (api === "chat")
    return fault.status < 429 && /v1\/responses|responses api/i.test(fault.evidence) ? "responses" : undefined;
  const isAbsent = [404, 405, 501].includes(fault.status) && !/item with id/i.test(fault.evidence);
  return isAbsent || /not supported with the responses api|api\.responses\.write/i.test(fault.evidence)
    ? "chat"
    : undefined;
}

function textOnly(request: ModelRequest): ModelRequest {
  return { ...request, messages: request.messages.map((each) => (each.role === "user" ? withoutImages(each) : each)) };
}

export async function completeWithRetries(
  given: ModelRequest,
  target: Target,
  patience: Patience,
): Promise<Completion> {
  const { quirks, window, endpoint } = target;
  let request = given;
  /** The fault that each wire format gave, when another was tried in its place. */
  const tried = new Map<ApiName, Fault>();
  const size = (): number => tokensOfRequest({ messages: request.messages, tools: toolsSent(request, quirks) });

  /** Learns the window. Throws, unless it was only the space asked for the answer that did not fit. */
  function overflowed(refusal: Refusal): void {
    const [sent, asked = 0] = [size(), maxTokensSent(request, target)];
    const limit = limitIn(refusal, sent + asked);
    if (limit && sent < limit * 0.75 && sent + asked > limit) {
      window.state(limit, "refusal");
      if ((maxTokensSent(request, target) ?? 0) < asked) return;
    }
    window.overflowed(sent, limit);
    throw failure(overflowOf(target));
  }

  /** Changes the request as the fault suggests. False if it suggests nothing. */
  function adjust(fault: Fault, code: string): boolean {
    // One garbled reply in a format that has worked is a passing fault, and chat completions would lose the cache.
    const isSettled = target.options.api || (fault.kind === "garbled" && target.answeredIn === quirks.api);
    const other = isSettled ? undefined : otherApi(fault, quirks.api);
    if (other && !tried.has(other)) {
      tried.set(quirks.api, fault);
      quirks.api = other;
      return true;
    }
    if (fault.kind !== "refusal" || code === "invalid_api_key" || code === "out_of_credit") return false;
    const images = quirks.noImages ? undefined : imagesRefused(fault, request);
    const tokens = window.current()?.tokens ?? 0;
    if (images === "any") quirks.noImages = true;
    else if (images) request = textOnly(request);
    else if (code === "context_overflow") overflowed(fault);
    else if (/requires more system memory/i.test(fault.evidence) && tokens > SMALLEST_OLLAMA_WINDOW)
      window.state(Math.max(SMALLEST_OLLAMA_WINDOW, Math.floor(tokens / 2)), "refusal");
    else return learn(fault, request, target);
    return true;
  }

  /** The same, by experiment. */
  async function investigate(fault: Fault, code: string): Promise<boolean> {
    const isUnexplained = ["request_refused", "model_unavailable", "model_forbidden"].includes(code);
    if (fault.kind !== "refusal" || !isUnexplained || !mayHaveCause(fault)) return false;
    const cause = await isolate(fault, request, target);
    if (cause === "length") overflowed(fault);
    else if (cause === "images") request = textOnly(request);
    else Object.assign(quirks, cause);
    return cause !== undefined;
  }

  for (let retries = 0, adjustments = 0; ; ) {
    // An older Ollama does not refuse a request that is too long. It drops the start of it.
    if (quirks.api === "ollama" && size() > (window.current()?.tokens ?? Number.POSITIVE_INFINITY))
      throw failure(overflowOf(target));
    const outcome = await attempt(request, target);
    if (outcome.kind === "completion") {
      target.answeredIn = quirks.api;
      return outcome.completion;
    }
    request.onText?.("");

    const diagnosis = diagnose(outcome, target);
    const mayAdjust = adjustments++ < MAX_ADJUSTMENTS;
    if (mayAdjust && adjust(outcome, diagnosis.code)) continue;
    const [[firstApi, firstFault] = []] = tried;
    if (firstApi && firstFault && diagnosis.code === "model_not_found" && quirks.api !== firstApi) {
      // Neither format finds the model, so the first was not the wrong one. Its refusal may still teach something.
      tried.set(quirks.api, outcome);
      quirks.api = firstApi;
      if (firstFault.kind === "refusal" && learn(firstFault, request, target)) continue;
      throw failure(diagnosis);
    }

    const askedWaitMs = (outcome.kind === "refusal" && outcome.retryAfterMs) || 0;
    const waitMs = diagnosis.temporary ? waitBeforeRetry(patience, retries, askedWaitMs) : undefined;
    if (waitMs !== undefined) {
      retries++;
      await pause(endpoint.clock, waitMs, request.signal);
    } else if (!mayAdjust || askedWaitMs > 0 || !(await investigate(outcome, diagnosis.code))) throw failure(diagnosis);
  }
}
