// API keys go in and never come out. At a distance, settings show a placeholder, which can be sent back to keep a key.
import { type Fields, isFields } from "@didactyl/util";
import type { Settings } from "../settings/schema.ts";

/** Stands for an API key, `admin.bunker` or `wallet.nwc` in the settings of a remote agent. In a change it keeps that key, unless the address changes. */
export const STORED_KEY = "[stored]";

type Endpoint = { base_url?: string; api_key?: string; provider?: string };

const mapValues = <From, To>(record: Record<string, From>, to: (value: From, name: string) => To): Record<string, To> =>
  Object.fromEntries(Object.entries(record).map(([name, value]) => [name, to(value, name)]));

const hidden = <Each extends Endpoint | undefined>(each: Each): Each =>
  each?.api_key ? { ...each, api_key: STORED_KEY } : each;

export function withoutKeys(settings: Settings): Settings {
  const { llm, search, admin, wallet } = settings;
  const providers = llm?.providers && mapValues(llm.providers, hidden);
  return {
    ...settings,
    ...(llm && { llm: { ...hidden(llm), providers, transcription: hidden(llm.transcription) } }),
    ...(search && { search: hidden(search) }),
    ...(admin?.bunker && { admin: { ...admin, bunker: STORED_KEY } }),
    ...(wallet?.nwc && { wallet: { ...wallet, nwc: STORED_KEY } }),
  };
}

/** For a setting that is replaced whole, such as a further provider, so that its key has to be named again. */
export function withKeptKey(given: unknown, stored: Endpoint | undefined): unknown {
  if (!isFields(given) || given.api_key !== STORED_KEY) return given;
  const stays = stored?.base_url === given.base_url && stored?.provider === given.provider;
  return { ...given, api_key: stays ? stored?.api_key : undefined };
}

/** A change of `admin` or `wallet` that leaves the secret link under `name` as it is, if it has the placeholder. */
export const withKeptLink = (change: unknown, name: string): unknown =>
  isFields(change) && change[name] === STORED_KEY ? { ...change, [name]: undefined } : change;

/** A change of `llm` in which no placeholder is left. */
export function withKeptKeys(change: unknown, { llm }: Settings): unknown {
  if (!isFields(change)) return change;
  const provider = (given: unknown, name: string): unknown => withKeptKey(given, llm?.providers?.[name]);
  const kept: Fields = {
    ...change,
    ...(isFields(change.providers) && { providers: mapValues(change.providers, provider) }),
    ...(isFields(change.transcription) && { transcription: withKeptKey(change.transcription, llm?.transcription) }),
  };
  // Left out, the main key stays or goes by the rule of `configure`.
  return change.api_key === STORED_KEY ? { ...kept, api_key: undefined } : kept;
}
