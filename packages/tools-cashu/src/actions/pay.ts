import { DidactylError } from "@didactyl/util";
import { safeMessageOf } from "../messages.ts";
import type { Mint, MintTerms } from "../mint/client.ts";
import { blankOutputs, paymentOutputs } from "../mint/outputs.ts";
import { type Proof, select, total } from "../mint/proofs.ts";
import { holdings, type WalletContext } from "../state/context.ts";
import type { Purpose, Result } from "../state/operation.ts";

/** The most proofs, already spent by another wallet, that one payment also removes from our token events. */
const MAX_STALE = 50;
/** The prefix of a Lightning payment's `subject`. Unlike a token or a nutzap, an invoice is never paid twice. */
export const MELT_PREFIX = "melt:";

/** A payment with its mint and its price settled. This is what the gate judges. */
export interface Offer {
  subject: string;
  mint: string;
  purpose: Purpose;
  amount: number;
  /** The most that it may cost. */
  sats: number;
}

/** A payment that was asked for, before a mint is chosen and the price is known. */
export type Order = Omit<Offer, "mint" | "sats" | "purpose"> & {
  /** The mints to try, in order. */
  from: string[];
  /** How the payment would be made at this mint. For an invoice, this asks the mint for a quote. */
  purposeAt(mint: Mint, terms: MintTerms): Purpose | Promise<Purpose>;
};

interface Funding {
  offer: Offer;
  terms: MintTerms;
  inputs: Proof[];
  spent: Proof[];
}

/** Finds the first mint at which we can pay, the proofs to pay with and the price. It reserves nothing. */
export async function fund(context: WalletContext, { subject, amount, from, purposeAt }: Order): Promise<Funding> {
  await context.journal.refuseRepeat(subject);
  if (subject.startsWith(MELT_PREFIX) && (await context.journal.hasSucceeded(subject))) {
    throw new DidactylError("bad_invoice", "I have already paid that invoice.");
  }
  const mints = from.map(context.mints.at);
  const { tokens, caveats } = await context.tokenStore.sync();
  const reasons: string[] = [];
  for (const mint of mints) {
    try {
      const terms = await mint.terms();
      const { free, spent } = await holdings(context, tokens, mint);
      const usable = free.filter(({ id }) => terms.unexpired.includes(id));
      const purpose = total(usable) >= amount ? await purposeAt(mint, terms) : undefined;
      const needed = amount + (purpose?.type === "melt" ? purpose.reserve : 0);
      const inputs = select(usable, needed, terms.feeOf);
      if (purpose && inputs) {
        const offer = { subject, amount, purpose, mint: mint.url, sats: needed + terms.feeOf(inputs) };
        return { offer, terms, inputs, spent };
      }
      reasons.push(`${total(usable)} sats at ${mint.url} are not enough for ${needed} sats and the mint's fee.`);
    } catch (error) {
      reasons.push(safeMessageOf(error));
    }
  }
  throw new DidactylError("cannot_pay", ["Nothing was paid.", ...reasons, ...caveats].join(" "));
}

/** Makes a priced payment, or resumes it if operation `id` has already begun. Throws if the price has risen. */
export async function pay(context: WalletContext, id: string, offer: Offer, signal: AbortSignal): Promise<Result> {
  const resumed = await context.journal.resume(id);
  if (resumed) return resumed;
  const { subject, mint, purpose, amount, sats } = offer;
  const funding = await fund(context, { subject, amount, from: [mint], purposeAt: () => purpose });
  const { terms, inputs, spent } = funding;
  if (funding.offer.sats > sats) {
    throw new DidactylError("price_rose", `Nothing was paid: it would now cost more than the ${sats} sats allowed.`);
  }
  const fee = terms.feeOf(inputs);
  const change = total(inputs) - fee - amount;
  const outputs =
    purpose.type === "melt"
      ? blankOutputs(change, terms.active)
      : paymentOutputs(amount, change, terms.active, purpose.type === "nutzap" ? purpose.lock : undefined);
  const stale = spent.slice(0, MAX_STALE).map(({ secret }) => secret);
  // This is the last moment at which /stop or the time limit can prevent the payment.
  signal.throwIfAborted();
  return context.journal.begin({ id, subject, mint, purpose, amount, inputs, outputs, fee, stale });
}
