// Gets an invoice from a Lightning address (LUD-06, LUD-16), for a plain payment or for a zap (NIP-57).
import type { Host } from "@didactyl/nostr";
import type { NostrEvent } from "@didactyl/signer-interface";
import { codeOf, DidactylError, isPrivateHost, onAbort, parseJson, readTextWithin, seconds } from "@didactyl/util";
import { utf8ToBytes } from "@noble/hashes/utils.js";
import { bech32 } from "@scure/base";
import * as z from "zod";
import { errorQuoting } from "../messages.ts";
import { type Invoice, parseInvoice } from "../mint/invoice.ts";

const DEADLINE_MS = 15_000;
/** The first answer may hold a picture. */
const MAX_BYTES = 1_000_000;

const refusalSchema = z.object({ reason: z.string().optional(), detail: z.string().optional() });
const endpointSchema = z.object({
  callback: z.string().refine(URL.canParse),
  minSendable: z.coerce.number().catch(1),
  maxSendable: z.coerce.number().catch(Number.MAX_SAFE_INTEGER),
  allowsNostr: z.boolean().catch(false),
  nostrPubkey: z.string().catch(""),
});

export const lnurlOf = (payUrl: string): string => bech32.encode("lnurl", bech32.toWords(utf8ToBytes(payUrl)), false);

const refused = (why: string, said?: string): DidactylError =>
  errorQuoting("no_invoice", `Their Lightning provider ${why}.`, said);

async function get<Value>(host: Host, url: URL, schema: z.ZodType<Value>): Promise<Value> {
  // Anyone on the way could put their own invoice into a plain answer.
  const isLocal = url.protocol === "http:" && (url.hostname.endsWith(".onion") || isPrivateHost(url.hostname));
  if (url.protocol !== "https:" && !isLocal) throw refused("does not use https");
  const late = new AbortController();
  const cleanups = [host.clock.after(DEADLINE_MS, () => late.abort()), onAbort(host.stopping, () => late.abort())];
  let [status, json]: [number, unknown] = [0, undefined];
  try {
    const response = await host.fetch(url.href, { signal: late.signal, credentials: "omit" });
    [status, json] = [response.status, parseJson((await readTextWithin(response.body, MAX_BYTES)) ?? "")];
  } catch (error) {
    throw refused(codeOf(error) === "private_address" ? "is at a private address" : "could not be reached");
  } finally {
    for (const cleanup of cleanups) cleanup();
  }
  const { data } = schema.safeParse(json);
  if (data !== undefined && status === 200) return data;
  const { reason, detail } = refusalSchema.safeParse(json).data ?? {};
  throw refused(reason ? "refused" : `gave no usable answer (HTTP ${status})`, reason ?? detail);
}

/** `zapRequest` is called only once the provider is known to take zaps. The invoice is for exactly `sats`. */
export async function invoiceFrom(
  host: Host,
  payUrl: string,
  sats: number,
  zapRequest?: () => Promise<NostrEvent>,
): Promise<Invoice> {
  const amount = sats * 1000;
  const { callback, minSendable, maxSendable, ...zaps } = await get(host, new URL(payUrl), endpointSchema);
  if (amount < minSendable || amount > maxSendable)
    throw refused(`takes from ${Math.ceil(minSendable / 1000)} to ${Math.floor(maxSendable / 1000)} sats`);
  const url = new URL(callback);
  url.searchParams.set("amount", String(amount));
  if (zapRequest) {
    if (!zaps.allowsNostr || !/^[\da-f]{64}$/i.test(zaps.nostrPubkey))
      throw new DidactylError(
        "no_zaps",
        "Their Lightning provider takes no zaps. lightning_pay can pay it with no receipt.",
      );
    url.searchParams.set("nostr", JSON.stringify(await zapRequest()));
    url.searchParams.set("lnurl", lnurlOf(payUrl));
    // Some servers read a plus as a plus.
    url.search = url.search.replaceAll("+", "%20");
  }
  const { pr } = await get(host, url, z.object({ pr: z.string().max(8000) }));
  let invoice: Invoice;
  try {
    invoice = parseInvoice(pr);
  } catch {
    throw refused("sent something other than an invoice");
  }
  if (invoice.millisats !== amount)
    throw refused(`sent an invoice for ${invoice.millisats / 1000} sats, not the amount of ${sats}`);
  if (invoice.expires <= seconds(host.clock)) throw refused("sent an invoice that has expired");
  return invoice;
}
