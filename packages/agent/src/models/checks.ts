// Tries a change of the model's settings where the agent runs, so that no form needs a stored API key.
import { listModels, type ModelFetch, providersOf } from "@didactyl/core/models";
import { DidactylError } from "@didactyl/util";
import type { Agent, SettingsChange } from "../agent.ts";
import { changedSettings } from "../settings/paths.ts";
import { type Trial, trialModel } from "../settings/trial.ts";

export function tryChange(agent: Agent, llm: SettingsChange["llm"], fetch?: ModelFetch): Promise<Trial> {
  return trialModel(changedSettings(agent.settings(), { llm }).llm, { agent, fetch });
}

export function listAfterChange(agent: Agent, llm: SettingsChange["llm"], fetch?: ModelFetch): Promise<string[]> {
  const { main } = providersOf(changedSettings(agent.settings(), { llm }).llm ?? {});
  if (!main) throw new DidactylError("no_model", "Give the address of the model's provider.");
  return listModels({ provider: main.name, baseUrl: main.base_url, apiKey: main.api_key, api: main.api, fetch });
}
