import type { Clock } from "@didactyl/util";
import type { Model } from "../model.ts";
import { lazyClient } from "./connect.ts";
import { firstThatWorks } from "./fallback.ts";
import type { ModelFetch } from "./http.ts";
import type { Client } from "./options.ts";
import { type LlmSettings, router } from "./routes.ts";
import { withWindow } from "./window.ts";

export interface CatalogOptions {
  fetch?: ModelFetch;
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

/** The models that `llm` settings name. Keep it while they are unchanged: each model learns what its server takes. */
export function modelCatalog(llm: LlmSettings = {}, options: CatalogOptions = {}): ModelCatalog {
  const { fetch, clock, defaultModel: given } = options;
  const route = router(llm);
  const clients = new Map<string, Client>();

  function clientFor(reference: string): Client | undefined {
    const found = route(reference);
    if (!found) return undefined;
    const key = JSON.stringify([found.baseUrl, found.apiKey, found.model]);
    const client = clients.get(key) ?? lazyClient({ ...found, fetch, clock });
    clients.set(key, client);
    return client;
  }

  const defaultModel = given ? withWindow(given, llm.context_tokens) : clientFor(llm.model ?? "");
  return {
    default: given ?? defaultModel,
    pick(preferences) {
      const all = [...preferences.map(clientFor), defaultModel, ...(llm.fallback ?? []).map(clientFor)];
      const candidates = [...new Set(all)].filter((each) => each !== undefined);
      return candidates.length > 0 ? firstThatWorks(candidates, options.onFallback) : undefined;
    },
    describe(reference) {
      const found = route(reference);
      return found && { provider: found.provider, model: found.model };
    },
  };
}
