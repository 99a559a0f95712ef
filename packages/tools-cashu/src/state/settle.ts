// Takes one operation to its end at the mint. There are three kinds of request:
//
// - a mint (NUT-04) turns a paid invoice into ecash;
// - a swap (NUT-03) turns ecash into other ecash;
// - a melt (NUT-05) spends ecash to pay an invoice, and returns unused fees as change (NUT-08).
//
// An answer can be lost after the mint has acted. So an operation that is resumed first finds out what became of its
// earlier request, from the state of its inputs (NUT-07) and any signatures on its outputs (NUT-09).

import { type DidactylError, MINUTE } from "@didactyl/util";
import * as z from "zod";
import { saidIn } from "../messages.ts";
import type { Mint } from "../mint/client.ts";
import { blinded, type Issued, restore, signaturesSchema, unblind } from "../mint/outputs.ts";
import { satsSchema, total } from "../mint/proofs.ts";
import { isRefusal, isTemporary } from "../mint/request.ts";
import type { Operation } from "./operation.ts";

/** How long to wait for change, in seconds. Some mints call a payment paid before they have signed its change. */
const CHANGE_WAIT = 60 * MINUTE;
/** For how many seconds a request that got no answer may still reach the mint. */
const LATE_REQUEST_WINDOW = 10 * MINUTE;

export const meltQuoteSchema = z.object({
  quote: z.string(),
  amount: satsSchema,
  fee_reserve: satsSchema,
  state: z.enum(["UNPAID", "PENDING", "PAID"]),
  expiry: z.number().nullish(),
  change: signaturesSchema.nullish(),
});
type MeltQuote = z.output<typeof meltQuoteSchema>;
const signedSchema = z.object({ signatures: signaturesSchema });

/**
 * `failed` means that the mint certainly signed nothing. If the outcome is not known yet, the functions here throw or
 * return `waiting`, where `learned` holds facts to store with the operation for the next attempt.
 */
export type Outcome =
  | { issued: Issued }
  | { failed: string; said?: string; spent?: boolean }
  | { waiting: string; said?: string; learned?: Pick<Operation, "heard" | "paidAt"> };

export interface Attempt {
  /** This is the first attempt, so no earlier copy of the request exists. */
  isNew: boolean;
  now: number;
}

const BUSY = { waiting: "The mint is still working on it." };

/**
 * What a refusal means. Failing an operation deletes its outputs' secrets, so it keeps waiting for as long as an
 * earlier copy of the request could still be signed.
 */
function refused(refusal: DidactylError, { at, silentAt = at }: Operation, { isNew, now }: Attempt): Outcome {
  const mayStillArrive = !isNew && isTemporary(refusal) && now < silentAt + LATE_REQUEST_WINDOW;
  return { ...(mayStillArrive ? { waiting: refusal.message } : { failed: refusal.message }), said: saidIn(refusal) };
}

export async function topUpState(mint: Mint, quote: string): Promise<string> {
  return (await mint.request(`mint/quote/bolt11/${encodeURIComponent(quote)}`, z.object({ state: z.string() }))).state;
}

/** Has the outputs signed, by a swap or a mint. Repeating it is safe: inputs and quotes can each be used only once. */
export async function swapOrMint(mint: Mint, operation: Operation, attempt: Attempt): Promise<Outcome> {
  const { purpose, inputs, outputs } = operation;
  const earlier = attempt.isNew ? undefined : await restore(mint, outputs);
  if (earlier) return { issued: earlier };
  const [path, source] = purpose.type === "top_up" ? ["mint/bolt11", { quote: purpose.quote }] : ["swap", { inputs }];
  try {
    const { signatures } = await mint.request(path, signedSchema, { ...source, outputs: blinded(outputs) });
    return { issued: await unblind(mint, outputs, signatures) };
  } catch (error) {
    if (!isRefusal(error)) throw error;
    // The mint may have refused because an earlier copy of this request got there first. Checking for a pending one
    // before restoring means that one which finishes between the two checks is still seen.
    const states = purpose.type === "top_up" ? [await topUpState(mint, purpose.quote)] : await mint.states(inputs);
    if (states.includes("PENDING")) return BUSY;
    const issued = await restore(mint, outputs);
    if (issued) return { issued };
    return { ...refused(error, operation, attempt), ...(states.includes("SPENT") && { spent: true }) };
  }
}

/** Pays an invoice. The request is repeated, with the same quote and inputs, only if the mint shows no sign of it. */
export async function melt(
  mint: Mint,
  operation: Operation,
  { quote, reserve }: { quote: string; reserve: number },
  attempt: Attempt,
): Promise<Outcome> {
  const { isNew, now } = attempt;
  const { inputs, outputs, amount, fee, paidAt = now } = operation;
  const fetchQuote = (): Promise<MeltQuote> =>
    mint.request(`melt/quote/bolt11/${encodeURIComponent(quote)}`, meltQuoteSchema);
  const inFlight = { waiting: "The Lightning payment is on its way.", learned: { heard: true } };

  async function paid({ change }: MeltQuote): Promise<Outcome> {
    const issued = change?.length ? await unblind(mint, outputs, change) : await restore(mint, outputs);
    const isOwed = total(inputs) > amount + reserve + fee && now < paidAt + CHANGE_WAIT;
    if (issued || !isOwed) return { issued: issued ?? { kept: [], away: [] } };
    return { waiting: "The invoice is paid, and the change is still to come.", learned: { heard: true, paidAt } };
  }

  /** Asks the mint what became of the payment. Undefined if the invoice is unpaid and nothing is under way. */
  async function checkStatus(): Promise<Outcome | undefined> {
    const found = await fetchQuote();
    if (found.state === "PENDING") return inFlight;
    const states = await mint.states(inputs);
    if (states.includes("PENDING")) return BUSY;
    const areSpent = states.every((state) => state === "SPENT");
    if (found.state === "PAID") return areSpent ? paid(found) : { failed: "The invoice was already paid." };
    return areSpent && (await fetchQuote()).state !== "UNPAID" ? BUSY : undefined;
  }

  const known = isNew ? undefined : await checkStatus();
  if (known) return known;
  let unpaid: Outcome = { failed: "The Lightning payment failed." };
  if (operation.heard) return unpaid;
  let answer: MeltQuote | undefined;
  try {
    answer = await mint.request("melt/bolt11", meltQuoteSchema, { quote, inputs, outputs: blinded(outputs) });
  } catch (error) {
    if (!isRefusal(error)) throw error;
    unpaid = refused(error, operation, attempt);
  }
  return answer?.state === "PAID" ? paid(answer) : ((await checkStatus()) ?? unpaid);
}
