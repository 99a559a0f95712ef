// Providers that sell inference for ecash. They announce themselves in kind 38421 events, which anyone can publish, so
// all that is read here is a stranger's word until the admin chooses.
import { apiBaseOf, type ModelFetch } from "@didactyl/core/models";
import { type Transport, tagValues } from "@didactyl/nostr";
import {
  type Clock,
  DidactylError,
  oneLine,
  parseHttpUrl,
  parseJson,
  readTextWithin,
  systemClock,
  union,
} from "@didactyl/util";
import * as z from "zod";
import type { SettingsChange } from "../agent.ts";
import type { Settings } from "../settings/schema.ts";

const ANNOUNCEMENT = 38_421;
const MAX_ASKED = 30;
const MAX_MINTS = 10;
const DEADLINE_MS = 8000;
const MAX_LIST_BYTES = 8_000_000;

/** What the admin must be told before they choose. */
export const PROVIDER_WARNING =
  "A provider sees every prompt: your messages, the agent's memories and all that its tools read. It also holds the " +
  "credit that is bought there, as a mint holds the sats behind its ecash.";

/** A provider that sells inference for ecash. */
export interface PaidProvider {
  base_url: string;
  name: string;
  /** The mints whose ecash it takes. */
  mints: string[];
  /** Cheapest first. Prices are sats for a million tokens. */
  models: { id: string; input: number; output: number }[];
}

export interface ProviderOptions {
  /** Announced addresses are strangers' choice, so give one that refuses private addresses. */
  fetch: ModelFetch;
  clock?: Clock;
}

const price = z.number().nonnegative();
const modelSchema = z.object({
  id: z.string().regex(/^[\x21-\x7e]{1,200}$/),
  sats_pricing: z.object({ prompt: price, completion: price }),
});
const infoSchema = z.object({ name: z.string().catch(""), mints: z.array(z.string()).catch([]) });

async function get(url: string, { fetch, clock = systemClock }: ProviderOptions): Promise<unknown> {
  const late = new AbortController();
  const cancel = clock.after(DEADLINE_MS, () => late.abort());
  let status: number;
  try {
    const response = await fetch(url, { method: "GET", headers: new Headers(), signal: late.signal });
    if (response.ok) return parseJson((await readTextWithin(response.body, MAX_LIST_BYTES)) ?? "");
    ({ status } = response);
  } catch {
    throw new DidactylError("unreachable", `${new URL(url).host} did not answer.`);
  } finally {
    cancel();
    late.abort();
  }
  throw new DidactylError("no_listing", `${new URL(url).host} answered HTTP ${status}. Is it a Routstr provider?`);
}

function urlsIn(texts: string[]): string[] {
  return union(
    texts.flatMap((text) => {
      try {
        return /^https?:\/\/[\x21-\x7e]{1,200}$/.test(text) ? parseHttpUrl(text) : [];
      } catch {
        return [];
      }
    }),
  );
}

async function infoAt(baseUrl: string, options: ProviderOptions): Promise<z.output<typeof infoSchema>> {
  const { name, mints } = infoSchema.catch({ name: "", mints: [] }).parse(await get(`${baseUrl}/info`, options));
  return { name: oneLine(name).slice(0, 40).trim(), mints: urlsIn(mints).slice(0, MAX_MINTS) };
}

export const mintsAt = async (baseUrl: string, options: ProviderOptions): Promise<string[]> =>
  (await infoAt(baseUrl, options)).mints;

/**
 * The provider at an address, with its prices. Rejects if it lists no model with a price in sats.
 *
 * @example
 * const { models, mints } = await paidProviderAt("https://provider.example", { fetch });
 */
export async function paidProviderAt(address: string, options: ProviderOptions): Promise<PaidProvider> {
  const base_url = apiBaseOf(address);
  const [listed, info] = await Promise.all([
    get(`${base_url}/models`, options),
    infoAt(base_url, options).catch(() => ({ name: "", mints: [] })),
  ]);
  const perMillion = (sats: number): number => Number((sats * 1e6).toPrecision(3));
  const models = (z.object({ data: z.array(z.unknown()) }).safeParse(listed).data?.data ?? [])
    .flatMap((each) => modelSchema.safeParse(each).data ?? [])
    .map(({ id, sats_pricing }) => ({
      id,
      input: perMillion(sats_pricing.prompt),
      output: perMillion(sats_pricing.completion),
    }))
    .sort((a, b) => a.input + a.output - b.input - b.output);
  const { host } = new URL(base_url);
  if (models.length === 0) throw new DidactylError("no_listing", `${host} lists no model with a price in sats.`);
  return { base_url, name: info.name || host, mints: info.mints, models };
}

/**
 * The providers that are announced on these relays and answer, the latest announcement first.
 *
 * @example
 * const providers = await findPaidProviders(transport, ["wss://relay.example.com"], { fetch });
 */
export async function findPaidProviders(
  transport: Pick<Transport, "query">,
  relays: string[],
  options: ProviderOptions,
): Promise<PaidProvider[]> {
  const { events, answered } = await transport.query([{ kinds: [ANNOUNCEMENT], limit: 100 }], { relays });
  if (answered.length === 0) throw new DidactylError("no_relay", "No relay answered, so no provider could be found.");
  const announced = new Map<string, string[]>();
  for (const event of events) {
    const [url] = urlsIn(tagValues(event, "u")).filter((each) => !new URL(each).hostname.endsWith(".onion"));
    if (url && !announced.has(url)) announced.set(url, urlsIn(tagValues(event, "mint")).slice(0, MAX_MINTS));
  }
  const found = [...announced].slice(0, MAX_ASKED).map(([url, mints]) =>
    paidProviderAt(url, options).then(
      (provider) => [{ ...provider, mints: provider.mints.length > 0 ? provider.mints : mints }],
      () => [],
    ),
  );
  return (await Promise.all(found)).flat();
}

/**
 * The settings that have the agent buy `model` at this provider. If the wallet shares no mint with it, the provider's
 * first is added, which `addedMint` names so that the admin can be told.
 *
 * @example
 * await agent.configure(payingAt(provider, "small-model", agent.settings()).change);
 */
export function payingAt(
  { base_url, mints: theirs }: PaidProvider,
  model: string,
  { llm, wallet }: Pick<Settings, "llm" | "wallet">,
): { change: SettingsChange; addedMint?: string } {
  const ours = wallet?.mints ?? [];
  const addedMint = theirs.some((mint) => ours.includes(mint)) ? undefined : theirs[0];
  if (!addedMint && ours.length === 0)
    throw new DidactylError("no_mint", "This provider names no mint. Set wallet.mints first, or choose another.");
  const change = { llm: { base_url, model, pay: llm?.pay ?? {} } };
  return addedMint ? { change: { ...change, wallet: { mints: [...ours, addedMint] } }, addedMint } : { change };
}

/**
 * A model's price in words.
 *
 * @example
 * priceInWords({ input: 150, output: 600 }); // "150 sats in, 600 out"
 */
export function priceInWords({ input, output }: { input: number; output: number }): string {
  return `${input.toLocaleString("en")} sats in, ${output.toLocaleString("en")} out`;
}
