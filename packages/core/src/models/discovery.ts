// What a server tells about its models before any is asked: names, windows, prices, and whether it is Ollama.

import { DidactylError, type Fields } from "@didactyl/util";
import * as z from "zod";
import { APIS } from "../apis/table.ts";
import { diagnose } from "./diagnosis.ts";
import { type Endpoint, headersFor, urlAt } from "./endpoint.ts";
import { requestJson } from "./http.ts";
import type { Prices } from "./options.ts";

const TIMEOUT_MS = 5000;
/** Ollama's own default of 4,096 barely holds the tools, and a model's full window can take tens of gigabytes. */
export const OLLAMA_TOKENS = 16_384;
const NOT_FOR_CHAT =
  /embed|rerank|whisper|tts|transcribe|dall-e|moderation|realtime|^(gpt-image|sora|davinci|babbage)/i;

export interface Facts {
  contextTokens?: number;
  prices?: Prices;
  /** Set if the server is Ollama. */
  ollama?: { trainedTokens?: number; seesImages: boolean };
}

const tokens = z.int().positive().optional().catch(undefined);
const perMillion = z.coerce
  .number()
  .min(0)
  .transform((perToken) => perToken * 1e6)
  .optional()
  .catch(undefined);
const listed = z.object({
  id: z.string(),
  context_length: tokens, // OpenRouter, Together
  context_window: tokens, // Groq
  max_context_length: tokens, // Mistral
  max_input_tokens: tokens, // Anthropic
  max_model_len: tokens, // vLLM
  pricing: z
    .object({ prompt: perMillion, completion: perMillion, input_cache_read: perMillion })
    .optional()
    .catch(undefined),
});
const entries = z
  .array(listed.optional().catch(undefined))
  .transform((all) => all.filter((each) => each !== undefined));
const listing = z.union([z.object({ data: entries.nullable() }).transform(({ data }) => data ?? []), entries]);
const llamaProps = z.object({ default_generation_settings: z.object({ n_ctx: tokens }) });
const ollamaModel = z.object({
  model_info: z.looseObject({ "general.architecture": z.string() }),
  parameters: z.string().catch(""),
  capabilities: z.array(z.string()).optional().catch(undefined),
});
const ollamaLoaded = z.object({ models: z.array(z.object({ name: z.string(), context_length: tokens })) });

function ask(endpoint: Endpoint, url: URL, body?: Fields, timeoutMs = TIMEOUT_MS): ReturnType<typeof requestJson> {
  const { fetch, clock } = endpoint;
  const headers = headersFor(endpoint, APIS[endpoint.api].headers?.(endpoint.apiKey));
  if (!body) headers.delete("content-type");
  return requestJson({ url, headers, body, fetch, clock, timeoutMs });
}

function listingUrl(endpoint: Endpoint): URL {
  const url = urlAt(endpoint, (base) => `${base}/models`);
  // Anthropic gives twenty to a page unless told otherwise.
  if (endpoint.base.hostname === "api.anthropic.com") url.searchParams.set("limit", "1000");
  return url;
}

export async function chatModelsAt(endpoint: Endpoint, timeoutMs = TIMEOUT_MS): Promise<string[]> {
  const outcome = await ask(endpoint, listingUrl(endpoint), undefined, timeoutMs);
  const models = outcome.kind === "json" ? listing.safeParse(outcome.json).data : undefined;
  if (models) return [...new Set(models.map(({ id }) => id).filter((id) => !NOT_FOR_CHAT.test(id)))].sort();
  const failure = outcome.kind === "json" ? undefined : diagnose(outcome, { endpoint, model: "", timeoutMs });
  if (failure?.code === "invalid_api_key" || failure?.code === "model_unreachable")
    throw new DidactylError(failure.code, failure.message);
  throw new DidactylError("no_listing", `${endpoint.base.host} does not list its models.`);
}

/** Gives undefined if the server is away or busy, and so should be asked again. */
export async function discover(endpoint: Endpoint, model: string): Promise<Facts | undefined> {
  let isAway = false;
  async function get<Value>(url: URL, schema: z.ZodType<Value>, body?: Fields): Promise<Value | undefined> {
    if (isAway) return undefined;
    const outcome = await ask(endpoint, url, body);
    isAway = outcome.kind === "refusal" ? outcome.status === 503 : ["network", "timeout"].includes(outcome.kind);
    return outcome.kind === "json" ? schema.safeParse(outcome.json).data : undefined;
  }
  const atRoot = (path: string): URL => urlAt(endpoint, (base) => base.replace(/\/v1$/, "") + path);

  async function fromListing(): Promise<Facts | undefined> {
    const models = await get(listingUrl(endpoint), listing);
    // OpenRouter lists a model without such endings as ":online".
    const [exact, plain] = [model, model.replace(/:[a-z]+$/, "")].map((name) => models?.find(({ id }) => id === name));
    const { id: _, pricing, ...windows } = exact ?? plain ?? {};
    const contextTokens = Object.values<number | undefined>(windows).find(Boolean);
    const isPriced = pricing?.prompt !== undefined && pricing.completion !== undefined;
    const prices = isPriced
      ? { input: pricing.prompt, cached: pricing.input_cache_read, output: pricing.completion }
      : undefined;
    return contextTokens || prices ? { contextTokens, prices } : undefined;
  }

  async function fromLlamaCpp(): Promise<Facts | undefined> {
    const props = await get(atRoot("/props"), llamaProps);
    return props && { contextTokens: props.default_generation_settings.n_ctx };
  }

  async function fromOllama(): Promise<Facts | undefined> {
    const running = await get(atRoot("/api/ps"), ollamaLoaded);
    // Nothing is posted to a server that has not shown itself to be Ollama.
    if (!running && endpoint.api !== "ollama") return undefined;
    const shown = await get(atRoot("/api/show"), ollamaModel, { model });
    if (!shown) return undefined;
    const { model_info, parameters, capabilities } = shown;
    const trainedTokens = tokens.parse(model_info[`${model_info["general.architecture"]}.context_length`]);
    const loaded = running?.models.find(({ name }) => [model, `${model}:latest`].includes(name));
    // The Modelfile's window is its owner's choice. A larger one that is loaded already costs nothing more.
    const chosen =
      Number(/^num_ctx\s+(\d+)/m.exec(parameters)?.[1]) || Math.max(OLLAMA_TOKENS, loaded?.context_length ?? 0);
    return {
      contextTokens: Math.min(chosen, trainedTokens ?? chosen),
      ollama: { trainedTokens, seesImages: capabilities?.includes("vision") ?? true },
    };
  }

  // A provider's name can be wrong for the address, so it only decides the order, unless the provider is a hosted one.
  const isHosted =
    endpoint.base.protocol === "https:" &&
    ["openai", "openrouter", "ppq", "anthropic"].includes(endpoint.provider ?? "");
  const sources = isHosted ? [fromListing] : [fromListing, fromLlamaCpp, fromOllama];
  for (const source of endpoint.api === "ollama" ? sources.reverse() : sources) {
    const facts = await source();
    if (facts) return facts;
  }
  return isAway ? undefined : {};
}
