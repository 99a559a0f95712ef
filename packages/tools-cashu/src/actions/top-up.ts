// Topping up by Lightning, which Cashu calls minting (NUT-04). The mint gives a quote with an invoice, which is kept in
// local storage. Once someone has paid the invoice, the wallet presents the quote and the mint issues ecash.

import { DAY, DidactylError, type Fields, readKey, readRows, seconds } from "@didactyl/util";
import * as z from "zod";
import { PENDING } from "../constants.ts";
import type { Input } from "../inputs.ts";
import { dateOf, safeMessageOf, saidIn } from "../messages.ts";
import { parseInvoice } from "../mint/invoice.ts";
import { ownOutputs } from "../mint/outputs.ts";
import { checkConnectedInvoice } from "../nwc/account.ts";
import { newId, type WalletContext } from "../state/context.ts";
import { topUpState } from "../state/settle.ts";
import { ensureWallet } from "../state/wallet-event.ts";

const MAX_OPEN_INVOICES = 50;

const quoteSchema = z.object({ quote: z.string(), request: z.string() });
const rowSchema = z.object({
  mint: z.string(),
  /** The mint's id for the quote. Whoever knows it can take the money, so the model is given an id of ours instead. */
  quote: z.string(),
  invoice: z.string(),
  amount: z.number(),
  expires: z.number(),
});
type Row = z.output<typeof rowSchema>;

/** The invoices that have not been collected, by our id. */
export const openInvoices = ({ storage }: WalletContext): Promise<[string, Row][]> =>
  readRows(storage, PENDING.invoice, rowSchema);

export async function invoice(
  context: WalletContext,
  input: Input<"mintQuote">,
  id: string,
): Promise<{ invoice: string } & Fields> {
  const { host, storage, mints } = context;
  const { amount } = input;
  let row = await readKey(storage, PENDING.invoice + id, rowSchema);
  if (!row) {
    const mint = mints.at(input.mint);
    if ((await storage.list(PENDING.invoice)).length >= MAX_OPEN_INVOICES) {
      throw new DidactylError("too_many_invoices", `${MAX_OPEN_INVOICES} invoices are open. Wait for some to expire.`);
    }
    await mint.terms();
    await ensureWallet(host, mints.urls());
    const { quote, request } = await mint.request("mint/quote/bolt11", quoteSchema, { amount, unit: "sat" });
    const { text, sats, expires } = parseInvoice(request);
    if (sats !== amount) throw new DidactylError("mint_garbled", `The mint's invoice is for ${sats} sats.`);
    row = { mint: mint.url, quote, invoice: text, amount, expires };
    await storage.write({ [PENDING.invoice + id]: JSON.stringify(row) });
  }
  return { quote: id, invoice: row.invoice, amount, mint: row.mint, expires: dateOf(row.expires) };
}

async function collectOne(context: WalletContext, id: string, row: Row): Promise<object> {
  const { host, storage, mints, journal } = context;
  const { quote, amount } = row;
  const subject = `top-up:${id}`;
  async function forget(state: string): Promise<object> {
    await storage.write({ [PENDING.invoice + id]: undefined });
    return { state };
  }
  if (await journal.hasSucceeded(subject)) return forget("done");
  await journal.refuseRepeat(subject);
  const mint = mints.at(row.mint);
  const state = await topUpState(mint, quote);
  if (state === "ISSUED") return forget("collected by another wallet");
  if (state !== "PAID") {
    // A payment made at the last moment can take long to arrive.
    return state === "UNPAID" && seconds(host.clock) > row.expires + DAY ? forget("expired") : { state: "unpaid" };
  }
  const purpose = { type: "top_up", quote } as const;
  const outputs = ownOutputs(amount, (await mint.terms()).active);
  const operation = { id: newId(), subject, mint: mint.url, purpose, amount, inputs: [], outputs, fee: 0, stale: [] };
  const result = await journal.begin(operation);
  if (result.state === "done") await forget("done");
  return result;
}

/** Finishes what was begun, and collects the open invoices that have been paid. */
export async function collect(context: WalletContext, input: Input<"mintCheck">): Promise<object> {
  const wanted = input.quote?.trim().toLowerCase();
  const { host, journal } = context;
  if (wanted && /^[\da-f]{64}$/.test(wanted) && host.walletConnect?.()) return checkConnectedInvoice(host, wanted);
  await journal.resumeAll();
  await context.connected.resumeDue();
  const rows = (await openInvoices(context)).filter(([id]) => !wanted || id === wanted);
  if (wanted && rows.length === 0) {
    if (await journal.hasSucceeded(`top-up:${wanted}`)) return { invoices: [{ quote: wanted, state: "done" }] };
    throw new DidactylError("unknown_quote", "No open invoice has that id. Leave `quote` out to check them all.");
  }
  const invoices: object[] = [];
  for (const [id, row] of rows) {
    const found = await collectOne(context, id, row).catch((error) => ({
      state: "unknown",
      note: safeMessageOf(error),
      said: saidIn(error),
    }));
    invoices.push({ quote: id, amount: row.amount, ...found });
  }
  return { invoices };
}
