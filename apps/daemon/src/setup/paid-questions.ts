// Set-up for a model that the agent pays for in sats (`llm.pay`).
import { autocomplete, confirm, select, text } from "@clack/prompts";
import { keySigner, type Settings } from "@didactyl/agent";
import {
  findPaidProviders,
  type PaidProvider,
  PROVIDER_WARNING,
  PUBLIC_RELAYS,
  paidProviderAt,
  parseHttpUrl,
  payingAt,
  priceInWords,
} from "@didactyl/agent/settings";
import { messageOf, plural } from "@didactyl/util";
import { generateSecretKey } from "nostr-tools/pure";
import type { Config } from "../config/schema.ts";
import { curve } from "../curve.ts";
import type { Home } from "../home/home.ts";
import { guardedNetwork } from "../net/network.ts";
import { withTimeout } from "../status/observer.ts";
import { readStored } from "../status/stored.ts";
import { printable } from "../terminal/text.ts";
import { connect } from "../transport.ts";
import { answer, problemWith, say } from "./questions.ts";
import type { ModelChoice } from "./setup.ts";

const SHOWN = 8;
const STORED_MS = 8000;

/** Breaks between words, to fit beside the margin of an 80-column terminal. */
const inLines = (text: string): string => text.replace(/(.{1,76})(?: |$)/g, "$1\n").trimEnd();

async function announcedProviders(config: Config, relays: string[]): Promise<PaidProvider[]> {
  const transport = connect(relays, keySigner(generateSecretKey(), { curve }));
  const { fetch } = guardedNetwork(config.http.allow_private);
  return findPaidProviders(transport, relays, { fetch }).finally(transport.close);
}

async function askProvider(config: Config, givenRelays?: string[]): Promise<PaidProvider | undefined> {
  const explain = (error: unknown): undefined => void say(printable(messageOf(error)));
  const relays = givenRelays?.length ? givenRelays : PUBLIC_RELAYS;
  const hosts = relays.map((url) => new URL(url).host).join(", ");
  const looks = await answer(confirm({ message: `Look for announced providers on ${hosts}?` }));
  const providers = (looks && (await announcedProviders(config, relays).catch(explain))) || [];
  if (looks && providers.length === 0) say("No provider that answers was found there.");
  const options = providers.map(({ base_url, models }, value) => ({
    value,
    label: `${new URL(base_url).host}: ${plural(models.length, "model")}, from ${models.slice(0, 1).map(priceInWords)}`,
  }));
  const message = "Which provider? Anyone can announce one. Prices are for a million tokens.";
  const another = { value: -1, label: "Another address" };
  const chosen =
    providers.length > 0 &&
    providers[await answer(select({ message, maxItems: SHOWN, options: [...options, another] }))];
  if (chosen) return chosen;
  const validate = problemWith((typed) => typed.trim() && parseHttpUrl(typed));
  const address = (
    await answer(text({ message: "A Routstr provider's address (Enter to go back)", validate }))
  )?.trim();
  return address ? paidProviderAt(address, { fetch }).catch(explain) : undefined;
}

/** The settings in force. The file may lack a mint or a limit that was set by DM or in the page, and must not undo it. */
function settingsInForce(home: Home, config: Config): Promise<Pick<Settings, "llm" | "wallet">> {
  const stored = readStored(home, (agent) => agent.settings());
  return withTimeout(STORED_MS, "The home could not be read in time.", stored).catch(() => config);
}

/** Undefined if no provider was chosen. `relays` are those that the agent will use. */
export async function askPaidModel(
  home: Home,
  config: Config,
  relays?: string[],
): Promise<{ llm: ModelChoice; mints?: string[] } | undefined> {
  const provider = await askProvider(config, relays);
  if (!provider) return undefined;
  const settings = await settingsInForce(home, config);
  say("Prices are for a million tokens.");
  const model = await answer(
    autocomplete<string>({
      message: "Which of its models? It must be able to call tools. Type to search.",
      options: provider.models.map((each) => ({ value: each.id, label: `${each.id}: ${priceInWords(each)}` })),
      maxItems: SHOWN,
      validate: (value) => (value ? undefined : "No model matches."),
    }),
  );
  if (provider.mints.length === 0 && !settings.wallet?.mints?.length) {
    say("This provider names no mint. Put one in wallet.mints first, or choose another.");
    return undefined;
  }
  const { change, addedMint } = payingAt(provider, model, settings);
  say(
    inLines(addedMint ? `${PROVIDER_WARNING} Choosing it adds the mint ${addedMint} to the wallet.` : PROVIDER_WARNING),
  );
  if (!(await answer(confirm({ message: `Use ${new URL(provider.base_url).host}?` })))) return undefined;
  const llm = { base_url: provider.base_url, model, pay: change.llm?.pay ?? {} };
  return { llm, mints: change.wallet?.mints ?? undefined };
}
