import type { Clock } from "../clock.ts";
import { DidactylError, messageOf } from "../error.ts";
import type { Model } from "../model.ts";
import type { Client, Patience } from "./client.ts";
import { completionsUrl } from "./endpoint.ts";
import { presetFor } from "./providers.ts";

interface Endpoint {
  base_url?: string;
  api_key?: string;
}

export interface LlmSettings extends Endpoint {
  provider?: string;
  model?: string;
  max_tokens?: number;
  temperature?: number;
  timeout_seconds?: number;
  providers?: Record<string, Endpoint>;
  aliases?: Record<string, string>;
  fallback?: string[];
}

export interface CatalogOptions {
  fetch?: typeof fetch;
  clock?: Clock;
  /** Takes the place of `llm.model`. */
  defaultModel?: Model;
  /** Called when a model has failed and the next is about to be tried. */
  onFallback?: (failed: string, reason: string) => void;
}

export interface ModelCatalog {
  /** The default model alone, with no fallback. */
  default: Model | undefined;
  /** Tries the preferences, the default, then `llm.fallback`, and stays with the first that works. */
  pick(preferences: string[]): Model | undefined;
  /** Where an alias, a `provider/model` or a model leads. */
  describe(reference: string): { provider: string; model: string } | undefined;
}

interface Provider {
  name: string;
  baseUrl: string;
  apiKey?: string;
}

interface Route {
  provider: Provider;
  model: string;
}

/** While another model is waiting its turn. */
const HURRIED: Patience = { retries: 1, longestWaitMs: 5000 };

export function modelCatalog(llm: LlmSettings = {}, options: CatalogOptions = {}): ModelCatalog {
  const aliases = new Map(Object.entries(llm.aliases ?? {}).map(([name, to]) => [fold(name), to.trim()]));
  const { main, named } = providersOf(llm);
  const clients = new Map<string, Client>();

  function route(reference: string): Route | undefined {
    let model = reference.trim();
    const seen = new Set<string>();
    for (let to = aliases.get(fold(model)); to !== undefined; to = aliases.get(fold(model))) {
      if (fold(to) === fold(model)) break;
      if (seen.has(to)) return undefined;
      seen.add(to);
      model = to;
    }
    const [, prefix = "", rest = ""] = /^([^/]+)\/(.+)$/.exec(model) ?? [];
    const provider = named.get(fold(prefix));
    // OpenRouter's own models, such as openrouter/auto, have its name in their id.
    if (provider) return { provider, model: fold(prefix) === "openrouter" && !rest.includes("/") ? model : rest };
    return main && model ? { provider: main, model } : undefined;
  }

  function clientFor(reference: string): Client | undefined {
    const found = route(reference);
    if (!found) return undefined;
    const { baseUrl, apiKey } = found.provider;
    const { model } = found;
    const key = JSON.stringify([baseUrl, apiKey, model]);
    let real: Client | undefined;
    const client: Client = clients.get(key) ?? {
      name: model,
      // Made on first use, so that one provider's bad settings fail its own requests and no others.
      async complete(request, patience) {
        const { createClient } = await import("./client.ts");
        real ??= createClient({
          baseUrl,
          apiKey,
          model,
          maxTokens: llm.max_tokens,
          temperature: llm.temperature,
          timeoutMs: llm.timeout_seconds ? llm.timeout_seconds * 1000 : undefined,
          fetch: options.fetch,
          clock: options.clock,
        });
        return real.complete(request, patience);
      },
    };
    clients.set(key, client);
    return client;
  }

  const defaultModel = options.defaultModel ?? clientFor(llm.model ?? "");
  return {
    default: defaultModel,
    pick(preferences) {
      const all = [...preferences.map(clientFor), defaultModel, ...(llm.fallback ?? []).map(clientFor)];
      const candidates = [...new Set(all)].filter((each) => each !== undefined);
      return candidates.length > 0 ? firstThatWorks(candidates, options.onFallback) : undefined;
    },
    describe(reference) {
      const found = route(reference);
      return found && { provider: found.provider.name, model: found.model };
    },
  };
}

function fold(name: string): string {
  return name.trim().toLowerCase();
}

function providersOf(llm: LlmSettings): { main?: Provider; named: Map<string, Provider> } {
  const entries = new Map(Object.entries(llm.providers ?? {}).map(([name, entry]) => [fold(name), entry]));
  const mainName = fold(llm.provider ?? "");
  const mainUrl = llm.base_url || entries.get(mainName)?.base_url || presetFor(mainName)?.baseUrl;
  const main = mainUrl ? { name: mainName || "default", baseUrl: mainUrl, apiKey: llm.api_key } : undefined;
  const named = new Map<string, Provider>(main && mainName ? [[mainName, main]] : []);
  for (const [name, entry] of entries) {
    const baseUrl = entry.base_url || (name === mainName ? mainUrl : presetFor(name)?.baseUrl);
    if (!baseUrl) continue;
    const provider = { name, baseUrl, apiKey: entry.api_key };
    named.set(name, provider);
    // A key is shared only between two entries for one provider at one address.
    if (main && name === mainName && sameEndpoint(baseUrl, main.baseUrl)) {
      main.apiKey ||= provider.apiKey;
      provider.apiKey ||= main.apiKey;
    }
  }
  return { main, named };
}

function sameEndpoint(a: string, b: string): boolean {
  try {
    return completionsUrl(a).href === completionsUrl(b).href;
  } catch {
    return false;
  }
}

function firstThatWorks(candidates: Client[], onFallback: CatalogOptions["onFallback"]): Model {
  let order = candidates;
  return {
    get name() {
      return order[0]?.name ?? "";
    },
    async complete(request) {
      const errors: unknown[] = [];
      const queue = order;
      for (const [index, candidate] of queue.entries()) {
        const isLast = index === queue.length - 1;
        // Those that failed go to the back: they may have recovered by the time the rest fail.
        order = [...queue.slice(index), ...queue.slice(0, index)];
        try {
          return await candidate.complete(request, isLast ? undefined : HURRIED);
        } catch (error) {
          if (request.signal.aborted || codeOf(error) === "context_overflow" || queue.length === 1) throw error;
          errors.push(error);
          if (!isLast) onFallback?.(candidate.name, messageOf(error));
        }
      }
      order = queue;
      const reasons = [...new Set(errors.map(messageOf))].join("\n");
      throw new DidactylError(codeOf(errors[0]) ?? "model_unavailable", `Every model failed.\n${reasons}`);
    },
  };
}

function codeOf(error: unknown): string | undefined {
  return error instanceof DidactylError ? error.code : undefined;
}
