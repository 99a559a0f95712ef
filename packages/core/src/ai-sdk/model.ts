// A `Model` over one of the AI SDK's. It calls the provider itself and not `generateText`, which would check and drop
// calls, and retry, in ways of its own.

import { abortable, DidactylError, type Fields, onAbort, pause, systemClock } from "@didactyl/util";
import type { LanguageModel } from "ai";
import type { Completion, Model, ModelRequest } from "../model.ts";
import { messageOfAnswer, priced, readsWeb } from "../models/completion.ts";
import { diagnose } from "../models/diagnosis.ts";
import type { Fault } from "../models/http.ts";
import type { Client, ModelOptions } from "../models/options.ts";
import { limitIn } from "../models/overflow.ts";
import { PATIENT, TIMEOUT_MS, waitBeforeRetry } from "../models/patience.ts";
import { noQuirks } from "../models/quirks.ts";
import { refusalOf } from "../models/refusal.ts";
import { portableSpec } from "../models/schema.ts";
import { visibleSoFar, withoutThinking } from "../models/thinking.ts";
import { portableTranscript } from "../models/transcript.ts";
import { windowTracker } from "../models/window.ts";
import { estimateTokens, tokensOf, tokensOfRequest } from "../tokens.ts";
import { type AnswerReader, answerReader } from "./answer.ts";
import { faultOf } from "./fault.ts";
import { promptOf } from "./prompt.ts";

export interface AiSdkModelOptions
  extends Pick<ModelOptions, "maxTokens" | "temperature" | "timeoutMs" | "contextTokens" | "prices" | "clock"> {
  /** As for `generateText`. */
  providerOptions?: Record<string, Fields>;
  /** Texts to keep out of errors, results and answers. The SDK does not show its API key, so give it here. */
  secrets?: string[];
}

/** What versions 2 to 4 of the SDK's model interface share. */
interface Provided {
  specificationVersion: string;
  provider: string;
  modelId: string;
  doGenerate(call: Fields): PromiseLike<{ content: unknown[]; finishReason: unknown; usage: unknown }>;
  doStream(call: Fields): PromiseLike<{ stream: ReadableStream<unknown> }>;
}

function callOf(model: Provided, request: ModelRequest, options: AiSdkModelOptions): Fields {
  const messages = portableTranscript(request.messages, ownerOf(model), noQuirks("chat"));
  const tools = request.tools
    .map((spec) => portableSpec(spec, "common"))
    .map(({ name, description, parameters }) => ({ type: "function", name, description, inputSchema: parameters }));
  return {
    prompt: promptOf(messages, model.specificationVersion),
    ...(tools.length > 0 && { tools, toolChoice: { type: "auto" } }),
    maxOutputTokens: request.maxTokens ?? options.maxTokens,
    temperature: request.temperature ?? options.temperature,
    seed: request.seed,
    providerOptions: options.providerOptions,
  };
}

const ownerOf = ({ provider, modelId }: Provided): string => `ai-sdk ${provider} ${modelId}`;

/** Sends the request once, and feeds `reader`. Gives the fault, if there was one. */
async function send(
  model: Provided,
  request: ModelRequest,
  reader: AnswerReader,
  options: AiSdkModelOptions,
): Promise<Fault | undefined> {
  const { clock = systemClock, timeoutMs = TIMEOUT_MS } = options;
  const controller = new AbortController();
  const { signal } = controller;
  const cancels = [clock.after(timeoutMs, () => controller.abort()), onAbort(request.signal, () => controller.abort())];
  const call = { ...callOf(model, request, options), abortSignal: signal };
  let parts: ReadableStreamDefaultReader<unknown> | undefined;
  /** Each step races the signal, which a provider may ignore. */
  const step = <Value>(work: PromiseLike<Value>): Promise<Value> => abortable(Promise.resolve(work), signal);
  try {
    if (request.onText) {
      parts = (await step(model.doStream(call))).stream.getReader();
      for (let read = await step(parts.read()); !read.done; read = await step(parts.read())) {
        reader.add(read.value);
        request.onText(visibleSoFar(reader.answer.text, false));
      }
    } else {
      const { content, finishReason, usage } = await step(model.doGenerate(call));
      for (const part of [...content, { type: "finish", finishReason, usage }]) reader.add(part);
    }
    return [undefined, "error", "interrupted"].includes(reader.finishReason) ? { kind: "cut_short" } : undefined;
  } catch (error) {
    return signal.aborted ? { kind: "timeout" } : faultOf(error, parts !== undefined, clock);
  } finally {
    for (const cancel of cancels) cancel();
    parts?.cancel().catch(() => {});
  }
}

/**
 * A language model of the Vercel AI SDK as a `Model`, with the retries, time limit and error codes of `connectModel`.
 *
 * @example
 * const assistant = createAssistant({ model: fromAiSdk(anthropic("claude-haiku-5-5")) });
 */
export function fromAiSdk(languageModel: Exclude<LanguageModel, string>, options: AiSdkModelOptions = {}): Model {
  const model = languageModel as unknown as Provided;
  if (typeof model?.doStream !== "function" || model.specificationVersion === "v1") {
    const fix = 'a language model of AI SDK 5 or later, such as openai("NAME") or, for an id, gateway("ID")';
    throw new DidactylError("bad_model", `Give fromAiSdk ${fix}.`);
  }
  const { clock = systemClock, timeoutMs = TIMEOUT_MS } = options;
  const secrets = (options.secrets ?? []).filter(Boolean);
  const to = { endpoint: { base: { host: model.provider }, secrets }, model: model.modelId, timeoutMs };
  const searches = readsWeb({ baseUrl: "", model: model.modelId });
  const tracker = windowTracker();
  if (options.contextTokens) tracker.state(options.contextTokens, "settings");

  async function attempt(request: ModelRequest): Promise<Completion | Fault> {
    request.signal.throwIfAborted();
    const reader = answerReader();
    const fault = await send(model, request, reader, options);
    const { answer } = reader;
    const size = tokensOfRequest(request);
    if (fault) {
      if (answer.text || fault.kind === "timeout" || fault.kind === "cut_short")
        request.onUsage?.(priced({ input: size, output: estimateTokens(answer.text) }, options.prices));
      return fault;
    }
    const readWeb = answer.readWeb || searches;
    const message = messageOfAnswer({ ...answer, readWeb }, withoutThinking(answer.text).text, request, ownerOf(model));
    const counted = answer.usage && answer.usage.input + answer.usage.output > 0 ? answer.usage : undefined;
    const usage = priced(counted ?? { input: size, output: tokensOf(message) }, options.prices);
    request.onUsage?.(usage);
    const hasImages = request.messages.some((each) => each.role === "user" && each.images?.length);
    tracker.accepted(size, readWeb || hasImages ? undefined : counted?.input);
    if (message.content || message.calls) return { message, ...(counted && { usage }) };
    return answer.filtered
      ? refusalOf("Its content filter stopped the answer.", 400)
      : { kind: "blank", cutOff: answer.cutOff ?? false };
  }

  const client: Client = {
    name: model.modelId,
    window: async () => tracker.current(),
    async complete(given, patience = PATIENT) {
      let shown = "";
      function show(text: string): void {
        if (text !== shown) given.onText?.(text);
        shown = text;
      }
      for (let retries = 0; ; retries++) {
        const outcome = await attempt({ ...given, onText: given.onText && show });
        given.signal.throwIfAborted();
        show("kind" in outcome ? "" : outcome.message.content);
        if (!("kind" in outcome)) return outcome;
        const { code, message, temporary } = diagnose(outcome, to);
        const refusal = outcome.kind === "refusal" ? outcome : undefined;
        const size = tokensOfRequest(given);
        if (refusal && code === "context_overflow") tracker.overflowed(size, limitIn(refusal, size));
        // We cannot see whether the provider was given a key.
        if (code === "invalid_api_key") throw new DidactylError(code, `${model.provider} wants a valid API key.`);
        const waitMs = temporary ? waitBeforeRetry(patience, retries, refusal?.retryAfterMs ?? 0) : undefined;
        if (waitMs === undefined) throw new DidactylError(code, message);
        await pause(clock, waitMs, given.signal);
      }
    },
  };
  // Not enumerable, so that printing a model does not show them.
  return Object.defineProperty(client, "secrets", { value: secrets });
}
