// The client's code loads on first use, so a page that only shows an agent does not download it.
import type { Model } from "../model.ts";
import { type Endpoint, endpointOf } from "./endpoint.ts";
import type { Client, EndpointOptions, ModelOptions } from "./options.ts";

export type OpenAIOptions = ModelOptions;

/** `endpoint` is called on first use. What it throws fails the requests of this model, and of no other. */
export function lazyClient(options: ModelOptions, endpoint = (): Endpoint => endpointOf(options)): Client {
  let client: Client | undefined;
  async function open(): Promise<Client> {
    if (client) return client;
    const { createClient } = await import("./client.ts");
    client ??= createClient(endpoint(), options);
    return client;
  }
  const keyHeaders = Object.entries(options.headers ?? {}).filter(([name]) => /auth|key|token|secret/i.test(name));
  const keys = [options.apiKey ?? [], keyHeaders.map(([, value]) => value)].flat();
  const model: Client = {
    name: options.model.trim(),
    complete: async (request, patience) => (client ?? (await open())).complete(request, patience),
    window: async () => (await open().catch(() => undefined))?.window?.(),
  };
  // Not enumerable, so that printing or serialising a model does not show its key.
  return Object.defineProperty(model, "secrets", { value: keys.map((key) => key.trim().replace(/^bearer\s+/i, "")) });
}

/**
 * A model at any provider, in the wire format that suits it.
 *
 * @example
 * const model = connectModel({ baseUrl: "https://api.anthropic.com", apiKey, model: "claude-haiku-5-5" });
 */
export function connectModel(options: ModelOptions): Model {
  const endpoint = endpointOf(options);
  return lazyClient(options, () => endpoint);
}

/** As `connectModel`, but it begins with OpenAI's chat completions whatever the provider. */
export function openaiCompatible(options: OpenAIOptions): Model {
  const endpoint = { ...endpointOf(options), api: options.api ?? "chat" };
  return lazyClient(options, () => endpoint);
}

/** The names of the chat models that a server lists. Rejects with a message that a person can act on. */
export async function listModels(options: EndpointOptions & { timeoutMs?: number }): Promise<string[]> {
  const { chatModelsAt } = await import("./discovery.ts");
  return chatModelsAt(endpointOf(options), options.timeoutMs);
}
