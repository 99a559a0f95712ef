// Turns a failed request into an error code, and words that a person can act on.
import { type Fault, MAX_RESPONSE_MIB } from "./http.ts";
import { isOverflow } from "./overflow.ts";
import type { Refusal } from "./refusal.ts";

export interface Diagnosis {
  code: string;
  message: string;
  /** Whether the same request may work a moment later. */
  temporary?: boolean;
}

/** Whom the request was for. */
export interface Addressee {
  endpoint: { base: Pick<URL, "host">; secrets: string[] };
  model: string;
  timeoutMs: number;
}

const NO_CREDIT =
  /insufficient[_ ](quota|credit|balance|funds)|credit balance|billing_hard_limit|exceeded your current quota/i;
const BAD_KEY = /(invalid|incorrect)[_ ](x-)?api[_ -]key|api key not valid|pass a valid api key|authentication_error/i;
const NO_MODEL =
  /model_not_found|(invalid|unknown|no such) model|not a valid model|model.{0,100}(not found|not exist)/i;

/** Groq refuses a request when the model's own call was malformed, which is a matter of chance. */
const BAD_CALL = /tool_use_failed|failed_generation|tool call validation failed/i;

const NETWORK_REASONS: Record<string, string> = {
  ECONNREFUSED: "nothing is listening there",
  ENOTFOUND: "there is no such host",
  EAI_AGAIN: "its name could not be looked up",
  ECONNRESET: "the connection was dropped",
  UND_ERR_SOCKET: "the connection was dropped",
  UND_ERR_CONNECT_TIMEOUT: "connecting timed out",
};

export function diagnose(fault: Fault, to: Addressee): Diagnosis {
  const { endpoint, model } = to;
  const { host } = endpoint.base;
  switch (fault.kind) {
    case "refusal":
      return diagnoseRefusal(fault, to);
    case "network":
      return {
        code: "model_unreachable",
        message: `Cannot reach the model server at ${host}: ${NETWORK_REASONS[fault.message] ?? quotable(fault.message, endpoint)}. Check that it is running and that the base URL is right.`,
        temporary: fault.message !== "UND_ERR_CONNECT_TIMEOUT",
      };
    case "timeout":
      return {
        code: "model_timeout",
        message: `The model at ${host} did not finish answering within ${fault.seconds ? `${fault.seconds} seconds, which is as long as this runtime's fetch waits.` : `${to.timeoutMs / 1000} seconds. Try again, or raise the timeout.`}`,
      };
    case "too_large":
      return {
        code: "response_too_large",
        message: `The answer from ${host} is over the limit of ${MAX_RESPONSE_MIB} MiB. Check the base URL.`,
      };
    case "garbled":
      return {
        code: "bad_response",
        message: `${host} sent something other than a model's answer, such as a web page. Check the base URL and any proxy in between.`,
        temporary: true,
      };
    case "cut_short":
      return {
        code: "bad_response",
        message: `The model's answer from ${host} broke off midway. Try again.`,
        temporary: true,
      };
    case "blank":
      return {
        code: "blank_answer",
        message: fault.cutOff
          ? `The model ${model} at ${host} used up its tokens before it answered. Raise max_tokens.`
          : `The model ${model} at ${host} gave an empty answer. Try again, or choose another model.`,
        temporary: !fault.cutOff,
      };
  }
}

export function overflowOf({ endpoint, model }: Addressee): Diagnosis {
  return {
    code: "context_overflow",
    message: `That is too long for the model ${model} at ${endpoint.base.host}. Send less, or choose a model with a larger window.`,
  };
}

function diagnoseRefusal(refusal: Refusal, to: Addressee): Diagnosis {
  const { status, evidence, retryAfterMs = 0 } = refusal;
  const { endpoint, model } = to;
  const { host } = endpoint.base;
  const words = quotable(refusal.message, endpoint);
  const said = `(HTTP ${status}${words && `: ${words}`})`;
  const later = retryAfterMs > 0 ? `in ${Math.ceil(retryAfterMs / 1000)} seconds` : "later";

  if (status === 401 || BAD_KEY.test(evidence)) {
    // Not quoted, because servers echo parts of the key here.
    const message =
      endpoint.secrets.length > 0
        ? `${host} refused the API key (HTTP ${status}). Check the model's API key.`
        : `${host} needs an API key (HTTP ${status}), and none is set for this model.`;
    return { code: "invalid_api_key", message };
  }
  // Gemini words its per-minute limit as a quota, and says when to retry.
  if (status === 402 || (NO_CREDIT.test(evidence) && !/retry in/i.test(evidence))) {
    return {
      code: "out_of_credit",
      message: `The account at ${host} is out of credit ${said}. Top it up, or choose another model.`,
    };
  }
  if (isOverflow(refusal)) return overflowOf(to);
  if (status === 403) {
    return {
      code: "model_forbidden",
      message: `${host} denied access to the model ${model} ${said}. Check what the API key may use.`,
    };
  }
  if (status === 404 || (status < 429 && NO_MODEL.test(evidence))) {
    return {
      code: "model_not_found",
      message: `${host} has no model "${model}" at this address ${said}. Check the model's name and the base URL.`,
    };
  }
  if (status === 429) {
    return {
      code: "rate_limited",
      message: `${host} is limiting requests to the model ${said}. Try again ${later}.`,
      temporary: true,
    };
  }
  if (status === 408 || status >= 500) {
    return {
      code: "model_unavailable",
      message: `The model server at ${host} is failing ${said}. Try again ${later}.`,
      temporary: true,
    };
  }
  return {
    code: "request_refused",
    message: `${host} refused the request for the model ${model} ${said}.`,
    temporary: BAD_CALL.test(evidence),
  };
}

/** One short line with no secret and no control character. */
export function quotable(text: string, { secrets }: Addressee["endpoint"]): string {
  const line = secrets
    .reduce((rest, secret) => rest.replaceAll(secret, "[hidden]"), text)
    .replace(/[\s\p{Cc}]+/gu, " ")
    .trim();
  return line.length > 300 ? `${line.slice(0, 300)}…` : line;
}
