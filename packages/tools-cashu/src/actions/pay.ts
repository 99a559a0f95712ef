import { DidactylError } from "@didactyl/util";
import { MELT_PREFIX } from "../constants.ts";
import { errorQuoting, safeMessageOf, saidIn } from "../messages.ts";
import type { Mint, MintTerms } from "../mint/client.ts";
import { type MeltInputs, meltInputs } from "../mint/inputs.ts";
import { blankOutputs, paymentOutputs, splitOutputs } from "../mint/outputs.ts";
import { type Proof, select, total } from "../mint/proofs.ts";
import { holdings, type WalletContext } from "../state/context.ts";
import type { Purpose, Result } from "../state/operation.ts";

/** The most proofs, already spent by another wallet, that one payment also removes from our token events. */
const MAX_STALE = 50;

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

interface Funding extends MeltInputs {
  offer: Offer;
  terms: MintTerms;
  spent: Proof[];
}

/** Throws if this payment is under way, or is of an invoice that ecash or the owner's wallet has paid. */
export async function refusePaid({ journal, connected }: WalletContext, subject: string): Promise<void> {
  await journal.refuseRepeat(subject);
  if (!subject.startsWith(MELT_PREFIX)) return;
  if ((await connected.open()).some(({ hash }) => MELT_PREFIX + hash === subject))
    throw new DidactylError("unfinished", "The same payment is already under way, and will finish by itself.");
  if (await journal.hasSucceeded(subject)) throw new DidactylError("bad_invoice", "I have already paid that invoice.");
}

/**
 * Finds the first mint at which we can pay, the proofs to pay with and the price. It reserves nothing. The error's code
 * is `no_funds` if all that is wrong is too little ecash.
 */
export async function fund(context: WalletContext, { subject, amount, from, purposeAt }: Order): Promise<Funding> {
  await refusePaid(context, subject);
  const mints = from.map(context.mints.at);
  const { tokens, caveats } = await context.tokenStore.sync();
  const reasons: string[] = [];
  const faults: unknown[] = [];
  for (const mint of mints) {
    try {
      const terms = await mint.terms();
      const { free, spent, pending } = await holdings(context, tokens, mint);
      const usable = free.filter(({ id }) => terms.unexpired.includes(id));
      const purpose = total(usable) >= amount ? await purposeAt(mint, terms) : undefined;
      const needed = amount + (purpose?.type === "melt" ? purpose.reserve : 0);
      const { inputs, split }: Partial<MeltInputs> =
        purpose?.type === "melt"
          ? (meltInputs(usable, needed, terms) ?? {})
          : { inputs: select(usable, needed, terms.feeOf) };
      if (purpose && inputs) {
        const sats = needed + terms.feeOf(inputs) + (split?.fee ?? 0);
        return { offer: { subject, amount, purpose, mint: mint.url, sats }, terms, inputs, split, spent };
      }
      reasons.push(`${total(usable)} sats at ${mint.url} are not enough for ${needed} sats and the mint's fee.`);
      if (pending.length > 0) reasons.push(`${total(pending)} more are held by unfinished payments.`);
    } catch (error) {
      faults.push(error);
      reasons.push(safeMessageOf(error));
    }
  }
  const message = ["Nothing was paid.", ...reasons, ...caveats].join(" ");
  throw errorQuoting(faults.length > 0 ? "cannot_pay" : "no_funds", message, faults.map(saidIn).find(Boolean));
}

/** Gives the fee of a swap that made smaller pieces, and throws unless it is over. */
function feeOfSplit(result: Result | undefined): number {
  if (!result || result.state === "done") return Number(result?.fee ?? 0);
  const why = result.state === "failed" ? result.error : "It has yet to answer. Try again later.";
  throw errorQuoting("cannot_pay", `Nothing was paid, as the mint made no change first. ${why}`, result.said);
}

/** Makes a priced payment, or resumes it if operation `id` has already begun. Throws if the price has risen. */
export async function pay(context: WalletContext, id: string, offer: Offer, signal: AbortSignal): Promise<Result> {
  const { journal } = context;
  const resumed = await journal.resume(id);
  if (resumed) return resumed;
  const splitId = `${id}-split`;
  const earlierSplit = await journal.resume(splitId);
  const splitFee = feeOfSplit(earlierSplit);
  const { subject, mint, purpose, amount, sats } = offer;
  const funding = await fund(context, { subject, amount, from: [mint], purposeAt: () => purpose });
  const { terms, inputs, split, spent } = funding;
  if (funding.offer.sats + splitFee > sats) {
    throw new DidactylError("price_rose", `Nothing was paid: it would now cost more than the ${sats} sats allowed.`);
  }
  const fee = terms.feeOf(inputs);
  const stale = spent.slice(0, MAX_STALE).map(({ secret }) => secret);
  // This is the last moment at which /stop or the time limit can prevent the payment.
  signal.throwIfAborted();

  if (split && !earlierSplit) {
    const outputs = splitOutputs(split.sats, total(inputs) - fee - split.sats, terms.active);
    const swap = { id: splitId, subject: `split:${id}`, purpose: { type: "split" }, amount: 0 } as const;
    feeOfSplit(await journal.begin({ ...swap, mint, inputs, outputs, fee, stale }));
    return pay(context, id, offer, signal);
  }
  const change = total(inputs) - fee - amount;
  const outputs =
    purpose.type === "melt"
      ? blankOutputs(change, terms.active)
      : paymentOutputs(amount, change, terms.active, purpose.type === "nutzap" ? purpose.lock : undefined);
  return journal.begin({ id, subject, mint, purpose, amount, inputs, outputs, fee, stale, splitFee });
}
