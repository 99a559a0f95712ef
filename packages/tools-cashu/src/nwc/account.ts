// What the owner's own wallet holds, and invoices that pay into it.
import type { Host } from "@didactyl/nostr";
import { DidactylError } from "@didactyl/util";
import * as z from "zod";
import { dateOf } from "../messages.ts";
import { parseInvoice } from "../mint/invoice.ts";
import { parseWalletLink, type WalletConnection, withConnection } from "./client.ts";
import { isSettled, transactionSchema } from "./payments.ts";

const ask = <Value>(host: Host, work: (request: WalletConnection["request"]) => Promise<Value>): Promise<Value> =>
  withConnection(host, parseWalletLink(host.walletConnect?.() ?? ""), ({ request }) => work(request));

export async function connectedBalance(host: Host): Promise<number> {
  const { balance } = await ask(host, (request) => request("get_balance", {}, z.object({ balance: z.number() })));
  return Math.floor(balance / 1000);
}

/** The invoice's payment hash stands for it as `quote`. */
export async function connectedInvoice(host: Host, amount: number): Promise<object> {
  const params = { amount: amount * 1000, description: "Didactyl" };
  const made = await ask(host, (request) => request("make_invoice", params, z.object({ invoice: z.string() })));
  const { text: invoice, millisats, hash: quote, expires } = parseInvoice(made.invoice);
  if (millisats !== params.amount)
    throw new DidactylError("bad_invoice", "The wallet's invoice is for another amount.");
  return { quote, invoice, amount, to: "the admin's wallet", expires: dateOf(expires) };
}

export async function checkConnectedInvoice(host: Host, quote: string): Promise<object> {
  const found = await ask(host, (request) => request("lookup_invoice", { payment_hash: quote }, transactionSchema));
  return { invoices: [{ quote, state: isSettled(found) ? "done" : found.state === "expired" ? "expired" : "unpaid" }] };
}
