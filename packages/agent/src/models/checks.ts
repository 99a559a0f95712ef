// Tries a change of the model's settings where the agent runs, so that no form needs a stored API key.
import { listModels, type ModelFetch, PROVIDERS } from "@didactyl/core/models";
import { DidactylError } from "@didactyl/util";
import type { Agent, SettingsChange } from "../agent.ts";
import { changedSettings } from "../settings/paths.ts";
import { type Trial, trialModel } from "../settings/trial.ts";

export function tryChange(agent: Agent, llm: SettingsChange["llm"], fetch?: ModelFetch): Promise<Trial> {
  return trialModel(changedSettings(agent.settings(), { llm }).llm, { agent, fetch });
}

export function listAfterChange(agent: Agent, llm: SettingsChange["llm"], fetch?: ModelFetch): Promise<string[]> {
  const { provider, base_url, api_key, api } = changedSettings(agent.settings(), { llm }).llm ?? {};
  const baseUrl = base_url ?? Object.entries(PROVIDERS).find(([name]) => name === provider)?.[1].baseUrl;
  if (!baseUrl) throw new DidactylError("no_model", "Give the address of the model's provider.");
  return listModels({ provider, baseUrl, apiKey: api_key, api, fetch });
}
