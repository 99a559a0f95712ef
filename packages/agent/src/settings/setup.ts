import { listModels, PROVIDERS, type ProviderName } from "@didactyl/core/models";
import { parseHttpUrl } from "@didactyl/util";
import type { Settings } from "./schema.ts";
import { trialModel } from "./trial.ts";

/** What set-up offers. Nothing contacts these unless the owner accepts. */
export const PUBLIC_RELAYS = ["wss://nos.lol", "wss://relay.primal.net", "wss://nostr.mom"];
export const PUBLIC_LOOKUP_RELAYS = ["wss://purplepag.es"];

/** Long enough for a local server to load its model. */
const TRY_MS = 60_000;
const LOOK_MS = 1500;

export interface LocalServer {
  label: string;
  base_url: string;
  provider?: ProviderName;
  /** Empty if it runs but has no model yet. */
  models: string[];
}

/** Asks the default model for one word. Rejects with what a person can do about a failure. `trialModel` finds out more. */
export async function tryModel(llm: Settings["llm"], fetcher?: typeof fetch): Promise<void> {
  await trialModel(llm, { fetch: fetcher, timeoutMs: TRY_MS });
}

/** The model servers that answer at their usual ports on this machine. `ollamaHost` is the value of OLLAMA_HOST. */
export async function findLocalServers({
  fetch,
  ollamaHost,
}: {
  fetch?: typeof globalThis.fetch;
  ollamaHost?: string;
} = {}): Promise<LocalServer[]> {
  const usual: Omit<LocalServer, "models">[] = [
    { label: PROVIDERS.ollama.label, base_url: ollamaUrl(ollamaHost), provider: "ollama" },
    { label: PROVIDERS.llamacpp.label, base_url: PROVIDERS.llamacpp.baseUrl, provider: "llamacpp" },
    { label: "LM Studio", base_url: "http://127.0.0.1:1234/v1" },
  ];
  const found = usual.map((server) =>
    listModels({ baseUrl: server.base_url, fetch, timeoutMs: LOOK_MS }).then(
      (models) => [{ ...server, models }],
      () => [],
    ),
  );
  return (await Promise.all(found)).flat();
}

/** OLLAMA_HOST may leave out the host or the port, and 0.0.0.0 there means that it listens everywhere. */
function ollamaUrl(host = ""): string {
  const named = host
    .trim()
    .replace(/^((?:http:\/\/)?)(0\.0\.0\.0|\[::\]|(?=:\d))/, (_, scheme) => `${scheme}127.0.0.1`);
  try {
    return `${parseHttpUrl(/:\d+\/?$|:\/\//.test(named) ? named : `${named}:11434`)}/v1`;
  } catch {
    return PROVIDERS.ollama.baseUrl;
  }
}
