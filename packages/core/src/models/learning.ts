// Learns from a refusal that says what is wrong. One that does not is left to `isolate.ts`.
import { RESULT_NAMES } from "../apis/chat/request.ts";
import { APIS } from "../apis/table.ts";
import { splitExchanges } from "../fit.ts";
import type { AssistantMessage, Message, ModelRequest } from "../model.ts";
import { maxTokensSent, optionalParameters, ownerOf, type Target } from "./attempt.ts";
import { quotable } from "./diagnosis.ts";
import { type Quirks, refusing } from "./quirks.ts";
import { mentions, type Refusal } from "./refusal.ts";
import { isReplayed } from "./transcript.ts";

const UNWANTED =
  /unsupported|not support|n't support|unknown|unrecogni[sz]ed|unexpected|not (permitted|allowed|enabled)|extra_forbidden|deprecated/i;
const TOO_HIGH = /too (large|high|big)|at most|less than|maximum|range|exceed|[<>]/i;
const ABOUT_A_SCHEMA = /schema|function_declarations|tools[.[]\d|grammar/i;
const STALE_REASONING = /signature|encrypted[_ ]content|`(redacted_)?thinking`|type 'reasoning'|'reasoning' item/i;
const NO_TOOLS =
  /(not|n't) support (tool|function)|(tool|function)[\w ]{0,12} (is |are )?not (supported|enabled)|no endpoints found that support tool|--jinja|--enable-auto-tool-choice/i;
const NO_SYSTEM =
  /system (role|message|prompt)s? (is |are )?not supported|not support .?system|developer instruction is not/i;

/** Each gives the change that answers the refusal, if the refusal is of its kind and the change is a new one. */
type Lesson = (refusal: Refusal, request: ModelRequest, target: Target) => Partial<Quirks> | undefined;

function replayedIn(messages: Message[], target: Target): AssistantMessage[] {
  const owner = ownerOf(target);
  return messages.filter((each) => each.role === "assistant").filter((each) => isReplayed(each, owner, target.quirks));
}

/** OpenAI's newer models take tools on chat completions only with reasoning off. This is for when we must stay there. */
const reasoningOff: Lesson = ({ evidence }, _, { quirks, options }) =>
  /reasoning_effort to .none/.test(evidence) && (quirks.reasoningEffort ?? options.reasoningEffort) !== "none"
    ? { reasoningEffort: "none" }
    : undefined;

/** Signed reasoning is bound to what came before it. That of earlier exchanges goes first, since the newest may be required. */
const staleReasoning: Lesson = ({ evidence }, request, target) => {
  if (!STALE_REASONING.test(evidence) || /missing a thought_signature/i.test(evidence)) return undefined;
  const { earlier, current } = splitExchanges(request.messages);
  const stale = [earlier.flat(), current].map((part) => replayedIn(part, target)).find((found) => found.length > 0);
  for (const { native } of stale ?? []) if (native) target.quirks.staleReasoning.add(native);
  return stale && {};
};

const noTools: Lesson = (refusal, request, target) => {
  const { tools } = request;
  const { quirks, endpoint } = target;
  if (!NO_TOOLS.test(refusal.evidence) || tools.every(({ name }) => quirks.badTools.has(name))) return undefined;
  // The same words can be about one schema, one tool, or tools beside some parameter.
  const others = [...tools.map(({ name }) => name), ...optionalParameters(request, target)];
  if (/schema|streaming|names?\b/i.test(refusal.message) || others.some((name) => mentions(refusal, name)))
    return undefined;
  const reason = `The model takes no tools: ${quotable(refusal.message, endpoint)}`;
  return { badTools: new Map([...quirks.badTools, ...tools.map(({ name }) => [name, reason] as const)]) };
};

const noSystem: Lesson = ({ evidence }, _, { quirks }) =>
  NO_SYSTEM.test(evidence) && !quirks.noSystem ? { noSystem: true } : undefined;

const lowerMaxTokens: Lesson = (refusal, request, target) => {
  const asked = maxTokensSent(request, target);
  if (!asked || !/max_\w*tokens/.test(refusal.evidence) || !TOO_HIGH.test(refusal.evidence)) return undefined;
  const numbers = (refusal.evidence.match(/(?<![\w.-])\d+(?![\w-])/g) ?? []).map(Number);
  const maxTokens = Math.max(...numbers.filter((number) => number >= 512 && number < asked));
  return maxTokens > 0 ? { maxTokens } : undefined;
};

const unwantedParameter: Lesson = (refusal, request, target) => {
  // A tool's argument may have the name of a parameter, as `temperature` does.
  if (ABOUT_A_SCHEMA.test(refusal.evidence) && !mentions(refusal, "cache_control")) return undefined;
  // The owner's own parameters can be common words, as in "Provider returned error", and can guard privacy.
  // So only an experiment drops one.
  const sent = optionalParameters(request, target).filter((name) => APIS[target.quirks.api].optional.includes(name));
  // Ollama says "thinking" of its parameter `think`, and Anthropic "effort" of `output_config`.
  const evidence = refusal.evidence.replace(/\bthinking\b/, "$& think").replace(/\beffort\b/, "$& output_config");
  const name = sent.find((each) => mentions({ ...refusal, evidence }, each));
  return name ? refusing(target.quirks, name) : undefined;
};

const unwantedField: Lesson = (refusal, { messages }, target) => {
  if (!UNWANTED.test(refusal.evidence)) return undefined;
  const name = replayedIn(messages, target)
    .flatMap(({ native, calls = [] }) => [native?.fields, ...calls.map((call) => call.native)])
    .flatMap((fields) => Object.keys(fields ?? {}))
    .find((each) => mentions(refusal, each) && !target.quirks.refused.has(`message.${each}`));
  return name ? refusing(target.quirks, `message.${name}`) : undefined;
};

const resultNames: Lesson = (refusal, { messages }, { quirks }) => {
  const isAboutThem = mentions(refusal, "name") && /message|function_response|tool result/i.test(refusal.evidence);
  const canChange = quirks.api === "chat" && !quirks.refused.has(RESULT_NAMES);
  return isAboutThem && canChange && messages.some(({ role }) => role === "tool")
    ? refusing(quirks, RESULT_NAMES)
    : undefined;
};

const LESSONS = [
  reasoningOff,
  staleReasoning,
  noTools,
  noSystem,
  lowerMaxTokens,
  unwantedParameter,
  unwantedField,
  resultNames,
];

/** Notes what the server objected to. True if the next request will differ. */
export function learn(refusal: Refusal, request: ModelRequest, target: Target): boolean {
  const { status, evidence } = refusal;
  const isAboutRequest =
    [400, 422].includes(status) ||
    ([404, 500, 502].includes(status) && (UNWANTED.test(evidence) || NO_TOOLS.test(evidence)));
  if (!isAboutRequest) return false;
  for (const lesson of LESSONS) {
    const change = lesson(refusal, request, target);
    if (!change) continue;
    Object.assign(target.quirks, change);
    return true;
  }
  return false;
}

/** Whether the server objected to the request's images: to any image at all, or only to these. */
export function imagesRefused({ status, evidence }: Refusal, { messages }: ModelRequest): "any" | "these" | undefined {
  if (![400, 404, 413, 415, 422, 500, 502].includes(status)) return undefined;
  if (!messages.some((message) => message.role === "user" && message.images?.length)) return undefined;
  if (/multi-?modal|\bvision\b(?!-)|content.{0,40}(must be|valid) (a )?string/i.test(evidence)) return "any";
  if (!/image/i.test(evidence)) return status === 413 ? "these" : undefined;
  const aboutTheFile = /format|size|large|exceed|decode|corrupt|uploaded|mime/i.test(evidence);
  return !aboutTheFile && /support|unknown variant/i.test(evidence) ? "any" : "these";
}
