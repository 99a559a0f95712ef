// Zap receipts (NIP-57). Anyone can publish one, so it counts only if the recipient's own Lightning provider signed it,
// and it agrees with the sender's signed request (appendix F).
import { eventSchema, isAuthentic, type NostrEvent } from "@didactyl/signer-interface";
import { isPrivateHost, onAbort, parseJson, union } from "@didactyl/util";
import { bech32 } from "@scure/base";
import { getSatoshisAmountFromBolt11 } from "nostr-tools/nip57";
import * as z from "zod";
import { tagValue, tagValues } from "../events.ts";
import { HEX, type LookUp, type ReadingHost } from "./host.ts";
import { fetchJson } from "./json.ts";
import { type Profile, profilesOf } from "./profiles.ts";

export const ZAP_RECEIPT = 9735;
const ZAP_REQUEST = 9734;
const DEADLINE_MS = 5000;
const providerSchema = z.object({ nostrPubkey: z.string().toLowerCase().regex(HEX) });

/** A zap whose receipt is valid. */
export interface Zap {
  /** The sender's signed request, with their comment and what the zap is for. */
  request: NostrEvent;
  sats: number;
  /** The request was signed by a key made for the purpose. */
  isAnonymous: boolean;
}

/**
 * The URL behind a Lightning address (LUD-16) or an LNURL (LUD-01, LUD-17).
 *
 * @example
 * payUrlOf("ann@pay.example")?.href; // "https://pay.example/.well-known/lnurlp/ann"
 */
export function payUrlOf(typed = ""): URL | undefined {
  const text = typed
    .trim()
    .replace(/^(lightning:(\/\/)?|⚡\ufe0f?\s*)/i, "")
    .replace(/^lnurlp:/i, "https:");
  const [, name, domain] = /^([\w.+-]+)@([^\s/@?#]+)$/.exec(text.toLowerCase()) ?? [];
  const words = name ? undefined : bech32.decodeUnsafe(text, 2000)?.words;
  const bytes = words && bech32.fromWordsUnsafe(words);
  const href = name ? `https://${domain}/.well-known/lnurlp/${name}` : bytes ? new TextDecoder().decode(bytes) : text;
  if (!/^https?:/i.test(href) || !URL.canParse(href)) return undefined;
  const url = new URL(href);
  if (name && (url.hostname.endsWith(".onion") || isPrivateHost(url.hostname))) url.protocol = "http:";
  return url;
}

const payUrlsIn = ({ lud16, lud06 }: Profile = {}): URL[] => [lud16, lud06].flatMap((text) => payUrlOf(text) ?? []);

async function providerAt(host: ReadingHost, url: URL, signal?: AbortSignal): Promise<string | undefined> {
  const late = new AbortController();
  const cleanUp = [host.clock.after(DEADLINE_MS, () => late.abort()), signal && onAbort(signal, () => late.abort())];
  const request = { url, accept: "application/json", maxBytes: 1_000_000, followsRedirects: true };
  const json = await fetchJson(host, request, late).catch(() => undefined);
  for (const each of cleanUp) each?.();
  return providerSchema.safeParse(json).data?.nostrPubkey;
}

function zapIn(host: ReadingHost, receipt: NostrEvent, payUrls: URL[]): Zap | undefined {
  const request = eventSchema.safeParse(parseJson(tagValue(receipt, "description") ?? "")).data;
  if (request?.kind !== ZAP_REQUEST || !isAuthentic(request, host.curve)) return undefined;
  if (tagValues(request, "p").join() !== tagValue(receipt, "p")) return undefined;
  const millisats = Math.round(1000 * getSatoshisAmountFromBolt11(tagValue(receipt, "bolt11")?.toLowerCase() ?? ""));
  if (!(millisats > 0) || Number(tagValue(request, "amount") ?? millisats) !== millisats) return undefined;
  const lnurl = tagValue(request, "lnurl");
  const asked = payUrlOf(lnurl)?.href.toLowerCase();
  if (lnurl && !payUrls.some(({ href }) => href.toLowerCase() === asked)) return undefined;
  return { request, sats: millisats / 1000, isAnonymous: request.tags.some(([name]) => name === "anon") };
}

/**
 * The valid zaps among these events, by the id of their receipt, and how many receipts could not be checked. Only zaps
 * to the admin or the agent are checked, so that nobody else's profile chooses an address for us to fetch.
 *
 * @example
 * const { zaps } = await checkZaps(host, events);
 * const total = [...zaps.values()].reduce((sum, { sats }) => sum + sats, 0);
 */
export async function checkZaps(
  host: ReadingHost,
  events: NostrEvent[],
  options: { signal?: AbortSignal; lookUp?: LookUp } = {},
): Promise<{ zaps: Map<string, Zap>; unchecked: number }> {
  const receipts = events.filter(({ kind }) => kind === ZAP_RECEIPT);
  const recipientOf = (receipt: NostrEvent): string => tagValue(receipt, "p") ?? "";
  const ours = union(receipts.map(recipientOf)).filter((key) => key === host.pubkey || host.isAdmin(key));
  await profilesOf(host).load(ours, options);
  const zaps = new Map<string, Zap>();
  const invoices = new Set<string | undefined>();
  let unchecked = receipts.length;
  for (const recipient of ours) {
    const payUrls = payUrlsIn(profilesOf(host).get(recipient));
    const provider = payUrls[0] && (await providerAt(host, payUrls[0], options.signal));
    for (const receipt of provider ? receipts.filter((each) => recipientOf(each) === recipient) : []) {
      unchecked--;
      const invoice = tagValue(receipt, "bolt11")?.toLowerCase();
      const zap = receipt.pubkey === provider && !invoices.has(invoice) && zapIn(host, receipt, payUrls);
      if (!zap) continue;
      invoices.add(invoice);
      zaps.set(receipt.id, zap);
    }
  }
  return { zaps, unchecked };
}
