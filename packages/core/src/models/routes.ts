// Which server and model a name in the settings stands for.
import type { ApiName } from "../apis/api.ts";
import { parseBaseUrl } from "./endpoint.ts";
import type { ModelOptions, Prices } from "./options.ts";
import { PROVIDERS, providerNamed } from "./providers.ts";

export interface EndpointSettings {
  base_url?: string;
  api_key?: string;
  api?: ApiName;
  context_tokens?: number;
  reasoning_effort?: string;
  extra_body?: Record<string, unknown>;
  prices?: Prices;
}

export interface LlmSettings extends EndpointSettings {
  provider?: string;
  model?: string;
  max_tokens?: number;
  temperature?: number;
  timeout_seconds?: number;
  providers?: Record<string, EndpointSettings>;
  aliases?: Record<string, string>;
  fallback?: string[];
}

interface Provider extends EndpointSettings {
  name: string;
  base_url: string;
}

export type Route = ModelOptions & { provider: string };

const fold = (name: string): string => name.trim().toLowerCase();

function presetUrl(name: string): string | undefined {
  const provider = providerNamed(name);
  return provider && PROVIDERS[provider].baseUrl;
}

/**
 * Whether two base URLs are spellings of one address.
 *
 * @example
 * sameEndpoint("https://a.test", "https://a.test/v1/"); // true
 */
export function sameEndpoint(a: string, b: string): boolean {
  try {
    return parseBaseUrl(a).base.href === parseBaseUrl(b).base.href;
  } catch {
    return false;
  }
}

/**
 * The main provider, and all that can be named, each with the address and the key that its requests use.
 *
 * @example
 * providersOf({ provider: "openai" }).main?.base_url; // "https://api.openai.com/v1"
 */
export function providersOf(llm: LlmSettings): { main?: Provider; named: Map<string, Provider> } {
  const entries = new Map(Object.entries(llm.providers ?? {}).map(([name, entry]) => [fold(name), entry]));
  const mainName = fold(llm.provider ?? "");
  const mainUrl = llm.base_url || entries.get(mainName)?.base_url || presetUrl(mainName);
  let main: Provider | undefined = mainUrl ? { ...llm, name: mainName || "default", base_url: mainUrl } : undefined;
  const named = new Map<string, Provider>(main && mainName ? [[mainName, main]] : []);
  for (const [name, entry] of entries) {
    const base_url = entry.base_url || (name === mainName ? mainUrl : presetUrl(name));
    if (!base_url) continue;
    named.set(name, { ...entry, name, base_url });
    // Settings, and above all the key, are shared only between two entries for one provider at one address.
    if (main && name === mainName && sameEndpoint(base_url, main.base_url)) {
      named.set(name, { ...main, ...entry, base_url, api_key: entry.api_key || main.api_key });
      main = { ...entry, ...main, api_key: main.api_key || entry.api_key };
    }
  }
  return { main, named };
}

/** Returns a function that says where an alias, a `provider/model` or a model leads. */
export function router(llm: LlmSettings): (reference: string) => Route | undefined {
  const aliases = new Map(Object.entries(llm.aliases ?? {}).map(([name, to]) => [fold(name), to.trim()]));
  const { main, named } = providersOf(llm);

  function locate(reference: string): [Provider, string] | [] {
    let model = reference.trim();
    const seen = new Set<string>();
    for (let to = aliases.get(fold(model)); to !== undefined; to = aliases.get(fold(model))) {
      if (fold(to) === fold(model)) break;
      if (seen.has(to)) return [];
      seen.add(to);
      model = to;
    }
    const [, prefix = "", rest = ""] = /^([^/]+)\/(.+)$/.exec(model) ?? [];
    const provider = named.get(fold(prefix));
    // OpenRouter's own models, such as openrouter/auto, have its name in their id.
    if (provider) return [provider, fold(prefix) === "openrouter" && !rest.includes("/") ? model : rest];
    return main && model ? [main, model] : [];
  }

  const [defaultProvider, defaultModel] = locate(llm.model ?? "");
  return (reference) => {
    const [provider, model] = locate(reference);
    if (!provider || !model) return undefined;
    // What `llm` says of a model also holds for the default model when that is at another provider.
    const about = provider === defaultProvider && model === defaultModel ? { ...llm, ...provider } : provider;
    return {
      provider: provider.name,
      baseUrl: provider.base_url,
      apiKey: provider.api_key,
      api: provider.api,
      model,
      maxTokens: llm.max_tokens,
      temperature: llm.temperature,
      timeoutMs: llm.timeout_seconds ? llm.timeout_seconds * 1000 : undefined,
      contextTokens: about.context_tokens,
      reasoningEffort: about.reasoning_effort,
      extraBody: about.extra_body,
      prices: about.prices,
    };
  };
}
