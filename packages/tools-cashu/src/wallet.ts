// The wallet holds Cashu ecash. A piece of ecash is a proof: a secret that a mint has blindly signed (NUT-00). Whoever
// knows a proof can spend it.
//
// - `mint/` talks to mints.
// - `state/` keeps the proofs (NIP-60), and the journal that lets an operation survive a crash.
// - `actions/` is what the tools do.
// - `lightning/` pays addresses and zaps, from ecash or from the owner's own wallet (`nwc/`).
//
// A payment takes two steps. It is first priced, which moves no money and tells the gate the most that it can cost. If
// the gate or the admin allows that, `pay` makes it at no more than that price.

import type { Action, CallContext, EffectContext, Purse } from "@didactyl/core";
import type { Host } from "@didactyl/nostr";
import { DidactylError, keyedQueue } from "@didactyl/util";
import QuickLRU from "quick-lru";
import { enable, redeem } from "./actions/nutzaps.ts";
import { createOrders, type DescribedOrder } from "./actions/orders.ts";
import { fund, type Offer, pay } from "./actions/pay.ts";
import { receive } from "./actions/receive.ts";
import { balance, history } from "./actions/reports.ts";
import { collect, invoice } from "./actions/top-up.ts";
import { PAID_LATE } from "./constants.ts";
import type { Input } from "./inputs.ts";
import { payPlan } from "./lightning/pay-plan.ts";
import { createPayers } from "./lightning/payers.ts";
import { type PaymentInput, type Plan, planSchema, pricePayment } from "./lightning/plans.ts";
import { safeMessageOf } from "./messages.ts";
import { connectedInvoice } from "./nwc/account.ts";
import { createPurse } from "./purse.ts";
import { createWalletContext, newId } from "./state/context.ts";

const notBegun = (): DidactylError =>
  new DidactylError("not_begun", "Nothing was paid: I was restarted before it began. Try again.");

/** Calls run one at a time. No result or error holds a proof or a key, nor anyone else's text except as `said`. */
export interface Wallet {
  balance(): Promise<object>;
  history(input: Input<"history">): Promise<object>;
  invoice(input: Input<"mintQuote">, call: CallContext): Promise<object>;
  collect(input: Input<"mintCheck">): Promise<object>;
  receive(input: Input<"receiveToken">, call: CallContext): Promise<object>;
  redeem(since?: number): Promise<object>;
  enable(): Promise<object>;
  priceMelt(input: Input<"melt">): Promise<Action>;
  priceToken(input: Input<"sendToken">): Promise<Action>;
  priceNutzap(input: Input<"nutzap">): Promise<Action>;
  /** Makes the payment that was priced for this same `input` object, at no more than that price. */
  pay(input: object, call: CallContext): Promise<object>;
  priceLightning(input: PaymentInput, gate?: EffectContext): Promise<Action>;
  /** As `pay`, for what `priceLightning` priced. */
  payLightning(input: PaymentInput, call: CallContext): Promise<object>;
  /** An invoice of the owner's own wallet if there is one, or else of a mint. */
  lightningInvoice(input: Input<"lightningReceive">, call: CallContext): Promise<object>;
  purse: Purse;
  /** Finishes interrupted operations, and collects top-ups that have been paid. */
  catchUp(): Promise<object>;
}

export function createWallet(host: Host): Wallet {
  const context = createWalletContext(host);
  const orders = createOrders(context);
  const payers = createPayers(context, orders);
  const queue = keyedQueue();
  const plans = new WeakMap<object, Plan>();
  /** The priced payment for each input object, from the gate's check until `pay`. */
  const offers = new WeakMap<object, Offer>();
  /**
   * The highest price quoted for each payment that has not been made yet. A payment is priced again when the admin
   * approves it, and a different price would void the approval, so a price never goes down.
   */
  const quoted = new QuickLRU<string, number>({ maxSize: 100 });

  function withLock<Value>(work: () => Promise<Value>): Promise<Value> {
    return queue.run("wallet", work).catch((error) => {
      throw error instanceof DidactylError ? error : new DidactylError("wallet", safeMessageOf(error));
    });
  }

  /**
   * Runs `work` with an operation id. A call that is resumed after a crash gets the same id, and so the same operation.
   */
  async function withId(call: CallContext, work: (id: string) => Promise<object>): Promise<object> {
    const id = await call.once("operation", newId);
    return withLock(() => work(id));
  }

  function createPricer<Given extends object>(
    order: (input: Given) => Promise<DescribedOrder>,
  ): (input: Given) => Promise<Action> {
    return (input) =>
      withLock(async () => {
        const described = await order(input);
        const { offer } = await fund(context, described);
        const sats = Math.max(offer.sats, quoted.get(offer.subject) ?? 0);
        quoted.set(offer.subject, sats);
        offers.set(input, { ...offer, sats });
        const isRetry = await context.journal.wasPaidUnreported(offer.subject);
        const detail = `It pays ${described.what}, from ${offer.mint}.`;
        return { effect: "spend", sats, detail, ...(isRetry && { confirm: PAID_LATE }) };
      });
  }

  return {
    balance: () => withLock(() => balance(context)),
    history: (input) => withLock(() => history(context, input)),
    invoice: (input, call) => withId(call, (id) => invoice(context, input, id)),
    collect: (input) => withLock(() => collect(context, input)),
    receive: (input, call) => withId(call, (id) => receive(context, input, id)),
    redeem: (since) => withLock(() => redeem(context, since)),
    enable: () => withLock(() => enable(context)),
    catchUp: () => withLock(() => collect(context, {})),
    priceMelt: createPricer(orders.melt),
    priceToken: createPricer(orders.token),
    priceNutzap: createPricer(orders.nutzap),
    purse: createPurse(context, withLock),
    lightningInvoice: (input, call) =>
      withId(call, (id) =>
        host.walletConnect?.() ? connectedInvoice(host, input.amount) : invoice(context, input, id),
      ),
    priceLightning: (input, gate) =>
      withLock(async () => {
        const { plan, action } = await pricePayment(context, payers, input, gate);
        plans.set(input, plan);
        return action;
      }),
    async payLightning(input, call) {
      const priced = (): Plan | undefined => planSchema.safeParse(call.approved).data ?? plans.get(input);
      const { id, plan } = await call.once("payment", () => ({ id: newId(), plan: priced() }));
      if (!plan) throw notBegun();
      return withLock(() => payPlan(context, payers[plan.payer], { id, plan }, call));
    },
    async pay(input, call) {
      const { id, offer } = await call.once("payment", () => ({ id: newId(), offer: offers.get(input) }));
      if (!offer) throw notBegun();
      quoted.delete(offer.subject);
      return withLock(async () => {
        const result = await pay(context, id, offer, call.signal);
        if (result.state === "done" && !call.signal.aborted) await context.journal.markReported(offer.subject);
        return result;
      });
    },
  };
}
