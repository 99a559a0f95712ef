// /wallet and /providers, which need no model. A message that holds a Cashu token is carried out as /wallet.
import type { CallContext, Purse } from "@didactyl/core";
import { codeOf, plural } from "@didactyl/util";
import type { Agent } from "../agent.ts";
import type { Budget } from "../models/budget.ts";
import { checkedPatch } from "../settings/paths.ts";
import type { SettingsStore } from "../settings/store.ts";
import type { Credit } from "./credit.ts";
import { type PaidProvider, PROVIDER_WARNING, payingAt, priceInWords } from "./providers.ts";
import { withSaid } from "./said.ts";
import { tokensIn, withoutTokens } from "./tokens.ts";

const MAX_TOKENS = 10;
const PROVIDERS_SHOWN = 10;
const MODELS_SHOWN = 20;
/** So many words beside a token are more than a greeting. */
const WORDS_OF_A_REQUEST = 5;
const TOP_UP = /^top[ -]?up(?:\s+(\d{1,3}(?:[,. ]\d{3})+|\d{1,9})(?:\s*sats?)?)?$/i;

interface Parts {
  credit: Credit;
  settingsStore: SettingsStore;
  budget: Pick<Budget, "thinkingToday">;
  purse(): Promise<Purse>;
  listProviders: Agent["listProviders"];
}

export type CreditCommands = Record<
  "wallet" | "providers",
  (rest: string, run: { id: string } & Pick<CallContext, "reads">) => Promise<string>
>;

const hostOf = ({ base_url }: { base_url: string }): string => new URL(base_url).host;
/** The shortest spelling that leads back to the same address. */
const addressOf = ({ base_url }: PaidProvider): string => base_url.replace(/^https:\/\/|\/v1$/g, "");

export function creditCommands({ credit, settingsStore, budget, purse, listProviders }: Parts): CreditCommands {
  async function take(id: string, text: string): Promise<string> {
    const wallet = await purse();
    const lines = text.replace(/^C/, "c").split(/[\s>]+/);
    // The last line of a wrapped token looks like a word on a line of its own, and the reverse.
    const receipt = await wallet.receive(id, lines.join("")).catch((error) => {
      if (codeOf(error) !== "bad_ecash" || lines.length === 1) throw error;
      return wallet.receive(id, lines.slice(0, -1).join(""));
    });
    if (receipt.state === "spent") throw new Error("That token was already spent.");
    if (receipt.state === "done") return `I took ${plural(receipt.sats, "sat")} into my wallet.`;
    return `The mint has yet to confirm those ${receipt.sats} sats. I will finish taking them by myself.`;
  }

  async function takeAll(runId: string, text: string): Promise<string> {
    const tokens = tokensIn(text);
    if (tokens.length > MAX_TOKENS) throw new Error(`I took none of those. Send up to ${MAX_TOKENS} tokens at a time.`);
    const outcomes = await Promise.allSettled(tokens.map((token, index) => take(`${runId} ${index}`, token)));
    const lines = outcomes.map((each) => (each.status === "fulfilled" ? each.value : withSaid(each.reason)));
    const words =
      withoutTokens(text)
        .replaceAll("[a Cashu token]", "")
        .match(/\p{L}+/gu) ?? [];
    if (words.length >= WORDS_OF_A_REQUEST)
      lines.push("No model reads a message with a token in it. If you also asked for something, send that again.");
    if (outcomes.every(({ status }) => status === "rejected")) throw new Error(lines.join("\n"));
    return lines.join("\n");
  }

  async function describeWallet(): Promise<string> {
    const inSats = (sats: Promise<number>): Promise<string> =>
      sats.then(
        (known) => plural(known, "sat"),
        (error) => `not known. ${withSaid(error)}`,
      );
    const terms = credit.terms();
    const lines = [`Ecash: ${await inSats((await purse()).balance())}`];
    if (terms) {
      lines.push(`Credit at ${hostOf(terms)}: ${await inSats(credit.balance())}`);
      lines.push(`Spent on thinking today: ${budget.thinkingToday()} of ${terms.daily} sats`);
    }
    return [...lines, "To add to it, paste a Cashu token, or send /wallet topup SATS for an invoice."].join("\n");
  }

  function describeProviders(providers: PaidProvider[]): string {
    if (providers.length === 0) return "No provider that answers is announced on my relays. Try /providers ADDRESS.";
    const lines = providers.slice(0, PROVIDERS_SHOWN).map((each) => {
      const from = each.models.slice(0, 1).map(priceInWords);
      return `- ${addressOf(each)}: ${plural(each.models.length, "model")}, from ${from}`;
    });
    const heading = "Anyone can announce a provider. Prices are for a million tokens.";
    return [heading, ...lines, PROVIDER_WARNING, "/providers ADDRESS lists one's models."].join("\n");
  }

  function describeModels(provider: PaidProvider, search: string): string {
    const matching = provider.models.filter(({ id }) => id.toLowerCase().includes(search.toLowerCase()));
    const [first] = matching;
    if (!first) throw new Error(`${hostOf(provider)} has no model with that in its name.`);
    const { addedMint } = payingAt(provider, first.id, settingsStore.current());
    const more = matching.length - MODELS_SHOWN;
    return [
      `Models at ${hostOf(provider)}, cheapest first, with the price of a million tokens:`,
      ...matching.slice(0, MODELS_SHOWN).map((model) => `- ${model.id}: ${priceInWords(model)}`),
      ...(more > 0 ? [`And ${more} more. Add a part of a name to search.`] : []),
      PROVIDER_WARNING,
      ...(addedMint ? [`Choosing it adds the mint ${addedMint} to my wallet.`] : []),
      `To choose: /providers use ${addressOf(provider)} MODEL`,
    ].join("\n");
  }

  async function choose(provider: PaidProvider, name: string): Promise<string> {
    const model = provider.models.find(({ id }) => id.toLowerCase() === name.toLowerCase());
    if (!model) throw new Error(`Name one of its models. /providers ${addressOf(provider)} lists them.`);
    const { change, addedMint } = payingAt(provider, model.id, settingsStore.current());
    await settingsStore.change(checkedPatch(change));
    return [
      `I now think with ${model.id} at ${hostOf(provider)}, for ${priceInWords(model)} a million tokens.`,
      `I buy the credit from my wallet, up to ${credit.terms()?.daily} sats a day.`,
      ...(addedMint ? [`I added the mint ${addedMint} to my wallet.`] : []),
      PROVIDER_WARNING,
    ].join(" ");
  }

  return {
    async wallet(rest, { id, reads }) {
      // A mint's own words may be in an error.
      reads(["foreign", "private"]);
      if (tokensIn(rest).length > 0) return takeAll(id, rest);
      if (!rest) return describeWallet();
      const [isTopUp, typed] = TOP_UP.exec(rest) ?? [];
      const sats = typed ? Number(typed.replace(/\D/g, "")) : credit.suggestedTopUp();
      if (!isTopUp || sats === 0) throw new Error("Use /wallet, or /wallet topup SATS.");
      const invoice = await (await purse()).invoice(sats).catch((error) => {
        throw new Error(withSaid(error));
      });
      return `Pay this Lightning invoice to add ${plural(sats, "sat")}:\n\n${invoice}`;
    },
    async providers(rest, { reads }) {
      reads(["foreign"]);
      const [, use, address, name = ""] = /^(use\s+)?(\S+)\s*(.*)$/is.exec(rest) ?? [];
      const providers = await listProviders(address);
      const [provider] = providers;
      if (!address || !provider) return describeProviders(providers);
      return use ? choose(provider, name) : describeModels(provider, name);
    },
  };
}
