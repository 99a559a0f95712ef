import type { Action, CallContext } from "@didactyl/core";
import type { Host } from "@didactyl/nostr";
import { DidactylError, keyedQueue } from "@didactyl/util";
import QuickLRU from "quick-lru";
import { enable, redeem } from "./actions/nutzaps.ts";
import { type Described, openOrders } from "./actions/orders.ts";
import { fund, type Offer, pay } from "./actions/pay.ts";
import { receive } from "./actions/receive.ts";
import { balance, history } from "./actions/reports.ts";
import { collect, invoice } from "./actions/top-up.ts";
import { newId, openBooks } from "./books/books.ts";
import type { Input } from "./inputs.ts";
import { troubleOf } from "./trouble.ts";

const PAID_LATE = "the same payment has just gone through, after its call had ended, and this would be a second one";

/** One thing at a time. No result or error holds a proof, a key, or text by a mint or a payer. */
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
  /** Pays what this very `input` object was priced at, and no more. */
  pay(input: object, call: CallContext): Promise<object>;
  catchUp(): Promise<object>;
}

export function openWallet(host: Host): Wallet {
  const books = openBooks(host);
  const orders = openOrders(books);
  const queue = keyedQueue();
  const offers = new WeakMap<object, Offer>();
  /** A price that was asked about stands while it is enough, so that a cheaper fee does not void the approval. */
  const quoted = new QuickLRU<string, number>({ maxSize: 100 });

  function inTurn<Value>(work: () => Promise<Value>): Promise<Value> {
    return queue.run("wallet", work).catch((error) => {
      throw error instanceof DidactylError ? error : new DidactylError("wallet", troubleOf(error));
    });
  }

  /** A resumed call gets the id that it had before, and so finds its operation. */
  async function withId(call: CallContext, work: (id: string) => Promise<object>): Promise<object> {
    const id = await call.once("operation", newId);
    return inTurn(() => work(id));
  }

  function pricer<Given extends object>(
    order: (input: Given) => Promise<Described>,
  ): (input: Given) => Promise<Action> {
    return (input) =>
      inTurn(async () => {
        const described = await order(input);
        const { offer } = await fund(books, described);
        const sats = Math.max(offer.sats, quoted.get(offer.subject) ?? 0);
        quoted.set(offer.subject, sats);
        offers.set(input, { ...offer, sats });
        const isRetry = await books.journal.wasPaidUnheard(offer.subject);
        const detail = `It pays ${described.what}, from ${offer.mint}.`;
        return { effect: "spend", sats, detail, ...(isRetry && { confirm: PAID_LATE }) };
      });
  }

  return {
    balance: () => inTurn(() => balance(books)),
    history: (input) => inTurn(() => history(books, input)),
    invoice: (input, call) => withId(call, (id) => invoice(books, input, id)),
    collect: (input) => inTurn(() => collect(books, input)),
    receive: (input, call) => withId(call, (id) => receive(books, input, id)),
    redeem: (since) => inTurn(() => redeem(books, since)),
    enable: () => inTurn(() => enable(books)),
    catchUp: () => inTurn(() => collect(books, {})),
    priceMelt: pricer(orders.melt),
    priceToken: pricer(orders.token),
    priceNutzap: pricer(orders.nutzap),
    async pay(input, call) {
      const { id, offer } = await call.once("payment", () => ({ id: newId(), offer: offers.get(input) }));
      if (!offer) throw new DidactylError("not_begun", "Nothing was paid: I was restarted before it began. Try again.");
      quoted.delete(offer.subject);
      return inTurn(async () => {
        const result = await pay(books, id, offer, call.signal);
        if (result.state === "done" && !call.signal.aborted) await books.journal.markHeard(offer.subject);
        return result;
      });
    },
  };
}
