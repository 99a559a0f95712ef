import { DidactylError } from "@didactyl/util";
import { type Books, holdings } from "../books/books.ts";
import type { Purpose, Result } from "../books/operation.ts";
import type { Mint, Terms } from "../mint/client.ts";
import { blankOutputs, paymentOutputs } from "../mint/outputs.ts";
import { type Proof, select, total } from "../mint/proofs.ts";
import { troubleOf } from "../trouble.ts";

const MAX_STALE = 50;
/** Begins the subject of a Lightning payment, which is made only once. */
export const INVOICE = "melt:";

/** A payment as the gate judged it. */
export interface Offer {
  subject: string;
  mint: string;
  purpose: Purpose;
  amount: number;
  /** The most that it may cost. */
  sats: number;
}

export type Order = Omit<Offer, "mint" | "sats" | "purpose"> & {
  /** The mints to try, in order. */
  from: string[];
  purposeAt(mint: Mint, terms: Terms): Purpose | Promise<Purpose>;
};

interface Funding {
  offer: Offer;
  terms: Terms;
  inputs: Proof[];
  spent: Proof[];
}

/** Finds the first mint at which we can pay. Nothing is set aside. */
export async function fund(books: Books, { subject, amount, from, purposeAt }: Order): Promise<Funding> {
  await books.journal.refuseRepeat(subject);
  if (subject.startsWith(INVOICE) && (await books.journal.hasHad(subject))) {
    throw new DidactylError("bad_invoice", "I have already paid that invoice.");
  }
  const mints = from.map(books.mints.at);
  const { tokens, doubts } = await books.ledger.survey();
  const reasons: string[] = [];
  for (const mint of mints) {
    try {
      const terms = await mint.terms();
      const { free, spent } = await holdings(books, tokens, mint);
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
      reasons.push(troubleOf(error));
    }
  }
  throw new DidactylError("cannot_pay", ["Nothing was paid.", ...reasons, ...doubts].join(" "));
}

export async function pay(books: Books, id: string, offer: Offer, signal: AbortSignal): Promise<Result> {
  const resumed = await books.journal.resume(id);
  if (resumed) return resumed;
  const { subject, mint, purpose, amount, sats } = offer;
  const funding = await fund(books, { subject, amount, from: [mint], purposeAt: () => purpose });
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
  // The last moment at which /stop or the time limit holds a payment back.
  signal.throwIfAborted();
  return books.journal.begin({ id, subject, mint, purpose, amount, inputs, outputs, fee, stale });
}
