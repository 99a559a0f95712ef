// API keys go in and never come out. At a distance, settings show a placeholder, which can be sent back to keep a key.
import { type Fields, isFields } from "@didactyl/util";
import type { Settings } from "../settings/schema.ts";

/** Stands for an API key in the settings of a remote agent. In a change it keeps that key, unless the address changes. */
export const STORED_KEY = "[stored]";

type Endpoint = { base_url?: string; api_key?: string; provider?: string };

const mapValues = <From, To>(record: Record<string, From>, to: (value: From, name: string) => To): Record<string, To> =>
  Object.fromEntries(Object.entries(record).map(([name, value]) => [name, to(value, name)]));

export function withoutKeys(settings: Settings): Settings {
  const hidden = <Each extends Endpoint>(each: Each): Each => (each.api_key ? { ...each, api_key: STORED_KEY } : each);
  const { llm } = settings;
  return llm
    ? { ...settings, llm: { ...hidden(llm), providers: llm.providers && mapValues(llm.providers, hidden) } }
    : settings;
}

/** A change of `llm` in which no placeholder is left. */
export function withKeptKeys(change: unknown, { llm }: Settings): unknown {
  if (!isFields(change)) return change;
  // A further provider is replaced whole, so its key has to be named again.
  function provider(given: unknown, name: string): unknown {
    if (!isFields(given) || given.api_key !== STORED_KEY) return given;
    const stored = llm?.providers?.[name];
    return { ...given, api_key: stored?.base_url === given.base_url ? stored?.api_key : undefined };
  }
  const kept: Fields = {
    ...change,
    ...(isFields(change.providers) && { providers: mapValues(change.providers, provider) }),
  };
  // Left out, the main key stays or goes by the rule of `configure`.
  return change.api_key === STORED_KEY ? { ...kept, api_key: undefined } : kept;
}
