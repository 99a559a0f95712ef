import { type Clock, DidactylError, parseHttpUrl, systemClock } from "@didactyl/util";
import type { ApiName } from "../apis/api.ts";
import type { ModelFetch } from "./http.ts";
import type { EndpointOptions } from "./options.ts";
import { PROVIDERS, type ProviderName, providerAt, providerNamed } from "./providers.ts";

/** People paste the whole address of an API where its base is asked for. */
const API_PATH = /(?:\/chat\/completions|\/(responses|messages)|\/api\/(chat))$/;

/** A model server, in one spelling. */
export interface Endpoint {
  /** As in `https://host/v1`. */
  base: URL;
  provider?: ProviderName;
  /** The wire format to begin with. */
  api: ApiName;
  /** The server is sent completions only, and is not asked about its models. */
  isUnlisted?: boolean;
  apiKey: string;
  headers: Record<string, string>;
  /** What must never be quoted from this server's errors. */
  secrets: string[];
  fetch: ModelFetch;
  clock: Clock;
}

function parseUrl(baseUrl: string): URL {
  try {
    const url = new URL(parseHttpUrl(baseUrl));
    if (!url.username && !url.password) return url;
  } catch {
    // Reported below, in words about a model's address.
  }
  throw new DidactylError(
    "invalid_base_url",
    "The model's base URL must be an http(s) address with no password in it, such as https://api.openai.com/v1.",
  );
}

/** A bare host gets its usual API path. Any longer path is taken as it is. */
export function parseBaseUrl(baseUrl: string): { base: URL; api?: ApiName } {
  const base = parseUrl(baseUrl);
  const provider = providerAt(base);
  const path = base.pathname.replace(/\/+$/, "") || (provider ? new URL(PROVIDERS[provider].baseUrl).pathname : "/v1");
  const [, named, ollama] = API_PATH.exec(path) ?? [];
  base.pathname = path.replace(API_PATH, ollama ? "/v1" : "");
  return { base, api: ollama ? "ollama" : (named as ApiName | undefined) };
}

/**
 * A model server's address in one spelling, with its API path and no last slash.
 *
 * @example
 * apiBaseOf("a.test"); // "https://a.test/v1"
 */
export function apiBaseOf(baseUrl: string): string {
  const { origin, pathname } = parseBaseUrl(baseUrl).base;
  return origin + pathname.replace(/\/$/, "");
}

/** Throws if the address or the key could not be sent. Contacts nothing. */
export function endpointOf(options: EndpointOptions): Endpoint {
  const { clock = systemClock, headers = {}, fetch = (input, init) => globalThis.fetch(input, init) } = options;
  const { base, api: apiInPath } = parseBaseUrl(options.baseUrl);
  const apiKey = options.apiKey?.trim().replace(/^bearer\s+/i, "") ?? "";
  if (/[^\x20-\x7e]/.test(apiKey)) {
    throw new DidactylError(
      "invalid_api_key",
      `The API key for ${base.host} holds a line break or a character that no key has. Copy it again.`,
    );
  }
  const host = providerAt(base);
  const provider = host ?? providerNamed(options.provider ?? "") ?? (base.port === "11434" ? "ollama" : undefined);
  // Away from OpenAI's own address, "openai" mostly means a server that copies its chat completions.
  const usual = provider && (provider !== "openai" || host) ? PROVIDERS[provider].api : undefined;
  const others = [...Object.values(headers), ...base.searchParams.values()].filter((value) => value.length >= 8);
  const secrets = [apiKey, encodeURIComponent(apiKey), ...others].filter(Boolean);
  return { base, provider, api: options.api ?? apiInPath ?? usual ?? "chat", apiKey, headers, secrets, fetch, clock };
}

/** The address at this server whose path `pathOf` makes from the base's. A query, such as Azure's version, stays. */
export function urlAt({ base }: Endpoint, pathOf: (basePath: string) => string): URL {
  const url = new URL(base);
  url.pathname = pathOf(base.pathname.replace(/\/$/, ""));
  return url;
}

/** `ofApi` are the wire format's own headers. */
export function headersFor({ base, apiKey, headers: extra }: Endpoint, ofApi: Record<string, string> = {}): Headers {
  const headers = new Headers({ "content-type": "application/json", ...ofApi });
  if (apiKey && !headers.has("x-api-key")) headers.set("authorization", `Bearer ${apiKey}`);
  if (base.hostname === "api.anthropic.com") headers.set("anthropic-dangerous-direct-browser-access", "true");
  for (const [name, value] of Object.entries(extra)) headers.set(name, value);
  return headers;
}
