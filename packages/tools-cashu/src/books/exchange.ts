import { type DidactylError, MINUTE } from "@didactyl/util";
import * as z from "zod";
import type { Mint } from "../mint/client.ts";
import { blinded, type Issued, restore, signaturesSchema, unblind } from "../mint/outputs.ts";
import { satsSchema, total } from "../mint/proofs.ts";
import { isPassing, isRefusal } from "../mint/request.ts";
import type { Operation } from "./operation.ts";

/** Some mints call a payment paid a moment before they sign its change. */
const CHANGE_PATIENCE = 60 * MINUTE;
/** How long a request that got no answer may still reach the mint. */
const STRAGGLER_PATIENCE = 10 * MINUTE;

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

/** `failed` is certain: the mint signed nothing. Where the end is unknown, these functions throw or say `waiting`. */
export type Ending =
  { issued: Issued } | { failed: string } | { waiting: string; learned?: Pick<Operation, "heard" | "paidAt"> };

export interface Attempt {
  isNew: boolean;
  now: number;
}

const BUSY = { waiting: "The mint is still working on it." };

/** A failure drops the blinding data, so it must wait while an earlier copy of the request could still be signed. */
function refused(refusal: DidactylError, { at, silentAt = at }: Operation, { isNew, now }: Attempt): Ending {
  const mayLand = !isNew && isPassing(refusal) && now < silentAt + STRAGGLER_PATIENCE;
  return mayLand ? { waiting: refusal.message } : { failed: refusal.message };
}

export async function topUpState(mint: Mint, quote: string): Promise<string> {
  return (await mint.request(`mint/quote/bolt11/${encodeURIComponent(quote)}`, z.object({ state: z.string() }))).state;
}

/** A swap or an issue. Sending it again is safe: the same inputs, or the same quote, can be used only once. */
export async function sign(mint: Mint, operation: Operation, attempt: Attempt): Promise<Ending> {
  const { purpose, inputs, outputs } = operation;
  const earlier = attempt.isNew ? undefined : await restore(mint, outputs);
  if (earlier) return { issued: earlier };
  const [path, source] = purpose.type === "top_up" ? ["mint/bolt11", { quote: purpose.quote }] : ["swap", { inputs }];
  try {
    const { signatures } = await mint.request(path, signedSchema, { ...source, outputs: blinded(outputs) });
    return { issued: await unblind(mint, outputs, signatures) };
  } catch (error) {
    if (!isRefusal(error)) throw error;
    // The cause may be an earlier copy of this request. In this order, one that ends meanwhile is still seen.
    const states = purpose.type === "top_up" ? [await topUpState(mint, purpose.quote)] : await mint.states(inputs);
    if (states.includes("PENDING")) return BUSY;
    const issued = await restore(mint, outputs);
    return issued ? { issued } : refused(error, operation, attempt);
  }
}

/** A Lightning payment. It is sent again, with the same quote and inputs, only if the mint shows no sign of it. */
export async function melt(
  mint: Mint,
  operation: Operation,
  { quote, reserve }: { quote: string; reserve: number },
  attempt: Attempt,
): Promise<Ending> {
  const { isNew, now } = attempt;
  const { inputs, outputs, amount, fee, paidAt = now } = operation;
  const look = (): Promise<MeltQuote> =>
    mint.request(`melt/quote/bolt11/${encodeURIComponent(quote)}`, meltQuoteSchema);
  const inFlight = { waiting: "The Lightning payment is on its way.", learned: { heard: true } };

  async function paid({ change }: MeltQuote): Promise<Ending> {
    const issued = change?.length ? await unblind(mint, outputs, change) : await restore(mint, outputs);
    const isOwed = total(inputs) > amount + reserve + fee && now < paidAt + CHANGE_PATIENCE;
    if (issued || !isOwed) return { issued: issued ?? { kept: [], away: [] } };
    return { waiting: "The invoice is paid, and the change is still to come.", learned: { heard: true, paidAt } };
  }

  /** Undefined if the invoice is unpaid and nothing is under way. */
  async function inquire(): Promise<Ending | undefined> {
    const found = await look();
    if (found.state === "PENDING") return inFlight;
    const states = await mint.states(inputs);
    if (states.includes("PENDING")) return BUSY;
    const areSpent = states.every((state) => state === "SPENT");
    if (found.state === "PAID") return areSpent ? paid(found) : { failed: "The invoice was already paid." };
    return areSpent && (await look()).state !== "UNPAID" ? BUSY : undefined;
  }

  const known = isNew ? undefined : await inquire();
  if (known) return known;
  let unpaid: Ending = { failed: "The Lightning payment failed." };
  if (operation.heard) return unpaid;
  let answer: MeltQuote | undefined;
  try {
    answer = await mint.request("melt/bolt11", meltQuoteSchema, { quote, inputs, outputs: blinded(outputs) });
  } catch (error) {
    if (!isRefusal(error)) throw error;
    unpaid = refused(error, operation, attempt);
  }
  return answer?.state === "PAID" ? paid(answer) : ((await inquire()) ?? unpaid);
}
