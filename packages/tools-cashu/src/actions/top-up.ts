import { DAY, DidactylError, readKey, readRows, seconds } from "@didactyl/util";
import * as z from "zod";
import { type Books, newId } from "../books/books.ts";
import { topUpState } from "../books/exchange.ts";
import { ensureWallet } from "../books/wallet-event.ts";
import type { Input } from "../inputs.ts";
import { parseInvoice } from "../mint/invoice.ts";
import { ownOutputs } from "../mint/outputs.ts";
import { OPEN } from "../names.ts";
import { troubleOf } from "../trouble.ts";

const MAX_OPEN_INVOICES = 50;

const quoteSchema = z.object({ quote: z.string(), request: z.string() });
const rowSchema = z.object({
  mint: z.string(),
  /** The mint's id. Whoever knows it can take the money (NUT-04), so the model gets an id of ours. */
  quote: z.string(),
  invoice: z.string(),
  amount: z.number(),
  expires: z.number(),
});
type Row = z.output<typeof rowSchema>;

export async function invoice(books: Books, { amount, mint: named }: Input<"mintQuote">, id: string): Promise<object> {
  const { host, storage, mints } = books;
  let row = await readKey(storage, OPEN.invoice + id, rowSchema);
  if (!row) {
    const mint = mints.at(named);
    if ((await storage.list(OPEN.invoice)).length >= MAX_OPEN_INVOICES) {
      throw new DidactylError("too_many_invoices", `${MAX_OPEN_INVOICES} invoices are open. Wait for some to expire.`);
    }
    await mint.terms();
    await ensureWallet(host, mints.urls());
    const { quote, request } = await mint.request("mint/quote/bolt11", quoteSchema, { amount, unit: "sat" });
    const { text, sats, expires } = parseInvoice(request);
    if (sats !== amount) throw new DidactylError("mint_garbled", `The mint's invoice is for ${sats} sats.`);
    row = { mint: mint.url, quote, invoice: text, amount, expires };
    await storage.write({ [OPEN.invoice + id]: JSON.stringify(row) });
  }
  return {
    quote: id,
    invoice: row.invoice,
    amount,
    mint: row.mint,
    expires: new Date(row.expires * 1000).toISOString(),
  };
}

async function collectOne(books: Books, id: string, row: Row): Promise<object> {
  const { host, storage, mints, journal } = books;
  const { quote, amount } = row;
  const subject = `top-up:${id}`;
  async function forget(state: string): Promise<object> {
    await storage.write({ [OPEN.invoice + id]: undefined });
    return { state };
  }
  if (await journal.hasHad(subject)) return forget("done");
  await journal.refuseRepeat(subject);
  const mint = mints.at(row.mint);
  const state = await topUpState(mint, quote);
  if (state === "ISSUED") return forget("collected by another wallet");
  if (state !== "PAID") {
    // A payment made at the last moment can take long to arrive.
    return state === "UNPAID" && seconds(host.clock) > row.expires + DAY ? forget("expired") : { state: "unpaid" };
  }
  const result = await journal.begin({
    ...{ id: newId(), subject, mint: mint.url, amount, inputs: [], fee: 0, stale: [] },
    purpose: { type: "top_up", quote },
    outputs: ownOutputs(amount, (await mint.terms()).active),
  });
  if (result.state === "done") await forget("done");
  return result;
}

/** Finishes what was begun, and collects the open invoices that have been paid. */
export async function collect(books: Books, input: Input<"mintCheck">): Promise<object> {
  const wanted = input.quote?.trim().toLowerCase();
  await books.journal.resumeAll();
  const rows = (await readRows(books.storage, OPEN.invoice, rowSchema)).filter(([id]) => !wanted || id === wanted);
  if (wanted && rows.length === 0) {
    if (await books.journal.hasHad(`top-up:${wanted}`)) return { invoices: [{ quote: wanted, state: "done" }] };
    throw new DidactylError("unknown_quote", "No open invoice has that id. Leave `quote` out to check them all.");
  }
  const invoices: object[] = [];
  for (const [id, row] of rows) {
    const found = await collectOne(books, id, row).catch((error) => ({ state: "unknown", note: troubleOf(error) }));
    invoices.push({ quote: id, amount: row.amount, ...found });
  }
  return { invoices };
}
