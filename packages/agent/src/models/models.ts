import type { Model } from "@didactyl/core";
import { type ModelCatalog, type ModelFetch, modelCatalog } from "@didactyl/core/models";
import { codeOf, DidactylError } from "@didactyl/util";
import type { AgentOptions } from "../agent.ts";
import { PAID_MAX_TOKENS } from "../credit/names.ts";
import type { CreditOnDemand } from "../credit/on-demand.ts";
import type { Uses } from "../services.ts";
import type { SettingsStore } from "../settings/store.ts";

export const NO_MODEL =
  "I have no model yet, so I can only take slash commands (try /help). To set one, run `didactyl init`, " +
  "fill in `llm` in config.json, or open Settings in the page. To pay for one in sats, send /providers.";

/** The models that the settings name, kept current. */
export interface Models {
  defaultName(): string | undefined;
  /** A model that tries the preferences, then the default, then the fallbacks. Undefined if none is set. */
  pick(preferences?: string[]): Model | undefined;
  /** Makes `reference` the default model. The endpoints stay as they are. */
  choose(reference: string): Promise<void>;
}

export function createModels(
  { clock, warn }: Uses<"clock" | "warn">,
  settingsStore: SettingsStore,
  { model: fixed, modelFetch }: Pick<AgentOptions, "model" | "modelFetch">,
  credit: Pick<CreditOnDemand, "load">,
): Models {
  let built: { from: string | undefined; catalog: ModelCatalog } | undefined;
  const paidFetch: ModelFetch = async (...request) => (await credit.load()).fetch(...request);

  // Kept while the settings are unchanged, since each client learns which parameters its model refuses.
  function catalog(): ModelCatalog {
    const { llm } = settingsStore.current();
    const from = JSON.stringify(llm);
    if (!built || built.from !== from) {
      const onFallback = (failed: Model["name"], reason: string): void =>
        warn("model_fallback", `${failed} failed, so the next model is tried. ${reason}`);
      const terms = llm?.pay ? { max_tokens: PAID_MAX_TOKENS, ...llm } : llm;
      const send = llm?.pay ? paidFetch : modelFetch;
      built = { from, catalog: modelCatalog(terms, { fetch: send, clock, defaultModel: fixed, onFallback }) };
    }
    return built.catalog;
  }

  /** A lack of credit that the agent buys itself is put as what the admin can do about it. */
  function explaining(model: Model): Model {
    return {
      get name() {
        return model.name;
      },
      window: model.window,
      complete: (request) =>
        model.complete(request).catch(async (error) => {
          if (codeOf(error) !== "out_of_credit") throw error;
          throw new DidactylError("out_of_credit", await (await credit.load()).explain());
        }),
    };
  }

  return {
    defaultName: () => catalog().default?.name,
    pick(preferences = []) {
      const model = catalog().pick(preferences);
      return model && settingsStore.current().llm?.pay ? explaining(model) : model;
    },
    async choose(reference) {
      if (fixed) throw new DidactylError("setting_fixed", "The program that runs me has fixed the model.");
      const model = reference.trim().replace(/^["'`“]+|["'`”]+$/g, "");
      if (!/^\S{1,200}$/.test(model) || model.includes("://")) {
        throw new DidactylError("bad_model", "Give a model's name, an alias, or provider/model, with no spaces.");
      }
      (await import("./references.ts")).checkModelReference(model, settingsStore.current().llm);
      if (!catalog().describe(model)) throw new DidactylError("no_model", NO_MODEL);
      await settingsStore.change(new Map([["llm.model", model]]));
    },
  };
}
