// The two things that can pay an invoice: the owner's own wallet if `wallet.nwc` is set, and otherwise ecash.
import { DidactylError, seconds } from "@didactyl/util";
import type { Orders } from "../actions/orders.ts";
import { fund, pay, refusePaid } from "../actions/pay.ts";
import { MELT_PREFIX } from "../constants.ts";
import { parseInvoice } from "../mint/invoice.ts";
import type { WalletContext } from "../state/context.ts";
import type { Result } from "../state/operation.ts";

/** Lets a payment cost so many sats more for the mint's fee on its inputs, where those are not yet known. */
const INPUT_FEE_MARGIN = 3;

export interface Payer {
  /** A line of the question. */
  terms: string;
  /**
   * The most that paying `amount` may cost. Without an invoice the mint cannot be asked, so this sets a limit.
   * `followsOthers` says that earlier payments will have changed the wallet's ecash.
   */
  price(amount: number, invoice: string | undefined, followsOthers: boolean): Promise<number>;
  /** Rejects if it is known that this many sats cannot be paid. */
  checkFunds(sats: number): Promise<void>;
  /** Gives the result of the payment with this id, or undefined if it was never begun. */
  resume(id: string): Promise<Result | undefined>;
  /** Rejects only if nothing was paid. */
  pay(id: string, invoice: string, most: number, signal: AbortSignal): Promise<Result>;
}

export function createPayers(context: WalletContext, orders: Orders): Record<"ecash" | "connected", Payer> {
  const { host, journal, connected } = context;

  const ecash: Payer = {
    terms: "It is paid from my ecash.",
    async price(amount, invoice, followsOthers) {
      // Nutshell and CDK reserve up to 2% by default.
      if (!invoice) return amount + Math.max(4, Math.ceil(amount / 50)) + INPUT_FEE_MARGIN;
      const { offer } = await fund(context, await orders.melt({ invoice }));
      return offer.sats + (followsOthers ? INPUT_FEE_MARGIN : 0);
    },
    async checkFunds(sats) {
      const { tokens, caveats } = await context.tokenStore.sync();
      const held = tokens.flatMap(({ proofs }) => proofs).reduce((sum, { amount }) => sum + amount, 0);
      if (held >= sats) return;
      throw new DidactylError(
        "cannot_pay",
        [`Nothing was paid. ${held} sats are not enough for ${sats}.`, ...caveats].join(" "),
      );
    },
    resume: journal.resume,
    async pay(id, invoice, sats, signal) {
      const { offer } = await fund(context, await orders.melt({ invoice }));
      return pay(context, id, { ...offer, sats }, signal);
    },
  };

  const ownersWallet: Payer = {
    terms:
      "It is paid from your own wallet, which adds routing fees. Wallet Connect lets me set no limit on those fees.",
    async price(amount, invoice) {
      if (invoice) await refusePaid(context, MELT_PREFIX + parseInvoice(invoice).hash);
      return amount;
    },
    checkFunds: async () => {},
    resume: connected.resume,
    async pay(id, text, _most, signal) {
      const invoice = parseInvoice(text);
      if (invoice.expires <= seconds(host.clock)) throw new DidactylError("bad_invoice", "The invoice has expired.");
      await refusePaid(context, MELT_PREFIX + invoice.hash);
      return connected.begin(id, invoice, signal);
    },
  };

  return { ecash, connected: ownersWallet };
}
