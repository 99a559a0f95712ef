// Model credit that the agent buys for itself (`llm.pay`). Code does all of it, and no tool can.
//
// - routstr.ts talks to the provider;
// - deposits.ts moves sats from the wallet to a key, and refunds.ts moves them back;
// - paid-fetch.ts stands between the model's client and the provider, and asks this file for a key with enough on it.
import type { Purse } from "@didactyl/core";
import { apiBaseOf, type ModelFetch, providersOf } from "@didactyl/core/models";
import type { Network, Records } from "@didactyl/nostr";
import { codeOf, DidactylError, elapsed, keyedQueue, messageOf, onAbort, plural, timerSlot } from "@didactyl/util";
import type { Budget } from "../models/budget.ts";
import type { Notices } from "../runs/notices.ts";
import { apiKeysIn } from "../settings/paths.ts";
import type { SettingsStore } from "../settings/store.ts";
import { createDeposits } from "./deposits.ts";
import { DEFAULT_DAILY_SATS, DEFAULT_FLOAT_SATS } from "./names.ts";
import { mintsAt } from "./providers.ts";
import { createRefunds } from "./refunds.ts";
import { type Account, createRoutstr } from "./routstr.ts";
import { withSaid } from "./said.ts";

/** How long the provider's word on the balance is believed. */
const FRESH_MS = 30_000;
/** A request waits no longer for a top-up that it may not need. */
const PATIENCE_MS = 3000;
const FIRST_RETRY_MS = 30_000;
const LAST_RETRY_MS = 3_600_000;
/** A smaller deposit would go mostly on the mint's fees. */
const LEAST_SATS = 5;
/** What a deposit leaves for those fees, unless the daily limit is nearer. */
const FEE_ROOM = 5;
/** A top-up invoice is for so many floats. */
const FLOATS_PER_INVOICE = 5;

export interface CreditParts extends Pick<Notices, "notify"> {
  network: Network;
  records: Records;
  settingsStore: SettingsStore;
  budget: Pick<Budget, "thinkingToday" | "spendOnThinking">;
  /** It may reach the provider in the settings, wherever that is. */
  fetch: ModelFetch;
  purse(): Promise<Purse>;
  isActive(): boolean;
  /** False while the settings in force may lack what the relays hold. */
  isLoaded(): boolean;
}

/** The provider that is paid, and on what terms. */
export interface Terms {
  base_url: string;
  api_key?: string;
  float: number;
  daily: number;
}

export interface Credit {
  terms(): Terms | undefined;
  /**
   * The key, topped up if it is low. `needed` is what the provider has just asked to see on it. Gives undefined if
   * there is no credit to be had, and `explain` then says why.
   */
  key(needed?: number): Promise<string | undefined>;
  /** The sats on the key, from the provider. */
  balance(): Promise<number>;
  /** What to tell the admin after `key` gave nothing. */
  explain(): Promise<string>;
  suggestedTopUp(): number;
  /** Stores a provider's refund, and redeems it soon. */
  takeRefund(token: string, baseUrl: string): Promise<void>;
  /** Finishes what was interrupted, and takes back what is left at providers that are no longer used. */
  tidyUp(): void;
}

export function createCredit(parts: CreditParts): Credit {
  const { network, settingsStore, budget, purse, notify } = parts;
  const { storage, clock, stopping, warn } = network;
  const routstr = createRoutstr(parts.fetch, clock, stopping);
  const refunds = createRefunds({ ...parts, storage, routstr });
  const deposits = createDeposits({ storage, clock, routstr, purse, budget, keep });
  const queue = keyedQueue();
  const retry = timerSlot(clock);
  onAbort(stopping, retry.clear);
  let failures = 0;
  let checked: { key: string; at: number } | undefined;
  let shortage: { error: unknown; needed: number } | undefined;
  let isWaitingForFunds = false;
  let hearsOfFunds = false;

  function terms(): Terms | undefined {
    const { llm = {} } = settingsStore.current();
    const { main } = providersOf(llm);
    if (!llm.pay || !main) return undefined;
    const { float_sats: float = DEFAULT_FLOAT_SATS, daily_sats: daily = DEFAULT_DAILY_SATS } = llm.pay;
    return { base_url: apiBaseOf(main.base_url), api_key: main.api_key || undefined, float, daily };
  }
  const isWanted = (baseUrl: string): boolean => terms()?.base_url === baseUrl;
  const setKey = (key?: string): Promise<void> => settingsStore.change(new Map([["llm.api_key", key]]));

  async function keep(account: Account): Promise<void> {
    await refunds.remember(account);
    if (isWanted(account.base_url) && !terms()?.api_key) await setKey(account.api_key);
  }

  /** The key in force with its balance. One that the provider does not know is dropped, so that a new one is bought. */
  async function currentAccount({ base_url, api_key: set }: Terms): Promise<(Account & { sats: number }) | undefined> {
    const api_key = set ?? (await refunds.accounts()).find((each) => each.base_url === base_url)?.api_key;
    if (!api_key) return undefined;
    const sats = await routstr.balance({ base_url, api_key });
    if (sats !== undefined) await keep({ base_url, api_key });
    else if (set) await setKey(undefined);
    return sats === undefined ? undefined : { base_url, api_key, sats };
  }

  async function buy({ base_url, float, daily }: Terms, held: number, needed: number, key?: string): Promise<void> {
    if (!parts.isLoaded()) throw new DidactylError("relay_silent", "My relays have yet to show whether I hold a key.");
    const least = Math.max(LEAST_SATS, needed - held);
    const wanted = Math.max(float - held, needed + Math.ceil(float / 2) - held, least + FEE_ROOM);
    const most = Math.min(wanted, daily - budget.thinkingToday());
    const limit = `today's limit of ${daily} sats for thinking (llm.pay.daily_sats)`;
    const overLimit = new DidactylError("over_limit", `Buying more would go over ${limit}.`);
    if (most < least) throw overLimit;
    // Sats that are collected now go to a message that is being answered, which must not be sent again.
    isWaitingForFunds = false;
    const mints = await mintsAt(base_url, { fetch: parts.fetch, clock }).catch(() => []);
    const order = { base_url, api_key: key, least, most, mints };
    await deposits.make(order).catch(async (error) => {
      if (codeOf(error) === "over_limit" && most < wanted) throw overLimit;
      // Sats may have been sent a moment ago.
      if (codeOf(error) !== "no_funds" || (await (await purse()).balance()) < least) throw error;
      await deposits.make(order);
    });
  }

  async function topUp(needed?: number): Promise<string | undefined> {
    const before = terms();
    if (!before) return undefined;
    const isFresh = checked && checked.key === before.api_key && elapsed(clock) - checked.at < FRESH_MS;
    if (isFresh && needed === undefined) return before.api_key;
    try {
      await deposits.finish(isWanted);
      const now = terms() ?? before;
      const { sats = 0, api_key } = (await currentAccount(now)) ?? {};
      if (sats < Math.max(now.float / 2, needed ?? 1)) await buy(now, sats, needed ?? 1, api_key);
      shortage = undefined;
    } catch (error) {
      stopping.throwIfAborted();
      shortage = { error, needed: needed ?? 0 };
      if (!["no_funds", "over_limit"].includes(codeOf(error) ?? "")) tidyUpLater(error);
      // What is left on the key may still be enough for this request.
      if (needed !== undefined) return undefined;
    }
    const inForce = terms()?.api_key;
    checked = inForce ? { key: inForce, at: elapsed(clock) } : undefined;
    return inForce;
  }

  function tidyUpLater(error: unknown): void {
    if (stopping.aborted) return;
    if (failures === 0) warn("credit", withSaid(error));
    retry.set(Math.min(LAST_RETRY_MS, FIRST_RETRY_MS * 2 ** failures++), tidyUp);
  }

  function tidyUp(): void {
    const isInUse = ({ base_url, api_key }: Account): boolean =>
      apiKeysIn(settingsStore.current()).includes(api_key) || (isWanted(base_url) && !terms()?.api_key);
    async function work(): Promise<void> {
      if (!parts.isActive() || !parts.isLoaded()) return;
      // Refunds have a lane of their own, as a provider that was left for being silent must not hold up the new one.
      await queue
        .run("", () => deposits.finish(isWanted).finally(() => refunds.retire(isInUse)))
        .finally(() => queue.run("refunds", () => refunds.collect(isInUse)));
      failures = 0;
    }
    work().catch(tidyUpLater);
  }

  function key(needed?: number): Promise<string | undefined> {
    const toppedUp = queue.run("", () => topUp(needed));
    if (needed !== undefined || !terms()?.api_key) return toppedUp;
    // A silent mint must not hold up a request that the key can still pay for. If it cannot, the provider says so.
    return new Promise((resolve, reject) => {
      const cancel = clock.after(PATIENCE_MS, () => resolve(terms()?.api_key ?? toppedUp));
      toppedUp.then(resolve, reject).finally(cancel);
    });
  }

  const suggestedTopUp = (): number =>
    Math.max(FLOATS_PER_INVOICE * (terms()?.float ?? DEFAULT_FLOAT_SATS), 2 * (shortage?.needed ?? 0));

  async function askForFunds(): Promise<string> {
    const wallet = await purse();
    if (!hearsOfFunds) {
      hearsOfFunds = true;
      wallet.onFunds((sats) => {
        if (!isWaitingForFunds) return;
        isWaitingForFunds = false;
        notify(`I have received ${plural(sats, "sat")}. Send your message again.`).catch(() => {});
      });
    }
    isWaitingForFunds = true;
    const sats = suggestedTopUp();
    const nutzaps = await wallet.enableNutzaps().then(
      () => ", or send me a nutzap",
      () => "",
    );
    const tokens = `paste a Cashu token from ${settingsStore.current().wallet?.mints?.join(" or ")}${nutzaps}`;
    return wallet.invoice(sats).then(
      (invoice) => `You can ${tokens}. Or pay this Lightning invoice of ${sats} sats:\n\n${invoice}`,
      (error) => `You can ${tokens}. I could not get a Lightning invoice. ${messageOf(error)}`,
    );
  }

  return {
    terms,
    tidyUp,
    suggestedTopUp,
    key,
    async balance() {
      const { base_url, api_key } = terms() ?? {};
      return (base_url && api_key && (await routstr.balance({ base_url, api_key }))) || 0;
    },
    async explain() {
      const { error, needed = 0 } = shortage ?? {};
      const lack = needed > 1 ? `The provider wants ${needed} sats of credit for this request, and I have less.` : "";
      const opening = lack || "I have no credit to think with.";
      if (codeOf(error) === "no_funds") return `${opening} ${await askForFunds()}`;
      return `${opening} ${error ? messageOf(error) : "The provider still refuses after a top-up."}`;
    },
    async takeRefund(token, baseUrl) {
      await refunds.hold(token, baseUrl);
      tidyUp();
    },
  };
}
