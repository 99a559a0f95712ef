// Who is paid, and how much: the arguments of `lightning_pay` and `nostr_zap` as shares. No payee is contacted here.
import { type Host, identifierOf } from "@didactyl/nostr";
import { handlesOf, payUrlOf, plainLine, profileIn } from "@didactyl/nostr/reading";
import { decodeNip19, type NostrEvent } from "@didactyl/signer-interface";
import { DidactylError, isPrivateHost, union } from "@didactyl/util";
import { isAddressableKind } from "nostr-tools/kinds";
import * as z from "zod";
import { checkedInvoice } from "../actions/orders.ts";
import { KIND } from "../constants.ts";
import { eventIdOf, type Input } from "../inputs.ts";
import { addressOf, newestOf, payeeOf, shortKey } from "../payees.ts";
import { lnurlOf } from "./lnurl.ts";

const MAX_SPLITS = 10;
const MAX_RELAYS = 8;

export const shareSchema = z.object({
  /** The same for any payment of this amount to this payee, by which a second one is noticed. */
  subject: z.string(),
  amount: z.number(),
  /** The payee, for the admin's eyes only, as it holds their own words. */
  label: z.string(),
  pubkey: z.string().optional(),
  /** Where to ask for an invoice, if there is none yet. */
  payUrl: z.string().optional(),
  invoice: z.string().optional(),
  /** For a zap: its kind 9734, unsigned. */
  request: z.object({ kind: z.number(), tags: z.array(z.array(z.string())), content: z.string() }).optional(),
});
export type Share = z.output<typeof shareSchema>;

export interface Shares {
  shares: Share[];
  /** The keys in a note's split that have no Lightning address. Their part is not paid. */
  skipped: string[];
}

const badInput = (why: string): DidactylError => new DidactylError("bad_input", why);

export function paymentShares(host: Host, { to, amount }: Input<"lightningPay">): Shares {
  const url = payUrlOf(to);
  if (url) {
    if (!amount) throw badInput("Give the amount in sats, as a Lightning address names none.");
    const label = plainLine(to.includes("@") ? to.trim() : url.origin + url.pathname, 200);
    return { shares: [{ subject: `${url.href}:${amount}`, amount, label, payUrl: url.href }], skipped: [] };
  }
  if (!/^\W*(lightning:\W*)?ln(bc|tb|sb)/i.test(to))
    throw badInput("Give a Lightning invoice (lnbc…) or address (name@domain). nostr_zap pays a person on Nostr.");
  const { text, sats, hash, payee } = checkedInvoice(host, to);
  if (amount && amount !== sats) throw badInput(`Nothing was paid: that invoice is for ${sats} sats, not ${amount}.`);
  const label = `the Lightning node ${payee.slice(0, 26)}…`;
  return { shares: [{ subject: hash, amount: sats, label, invoice: text }], skipped: [] };
}

async function findNote(host: Host, text: string): Promise<NostrEvent> {
  const decoded = decodeNip19(text);
  const address = decoded?.type === "naddr" ? decoded.data : undefined;
  const id = address ? "" : eventIdOf(text);
  const sighting = handlesOf(host).sighting(id);
  const author = address?.pubkey ?? (decoded?.type === "nevent" ? decoded.data.author : undefined) ?? sighting?.pubkey;
  const lists = author ? await host.directory.listsOf(author).catch(() => undefined) : undefined;
  const relays = union(host.directory.searched(), lists?.write, sighting?.relay ? [sighting.relay] : []);
  // An address is matched here, as its name is the model's text and these may be strangers' relays.
  const filter = address ? { kinds: [address.kind], authors: [address.pubkey], limit: 500 } : { ids: [id] };
  const { events } = await host.transport.query([filter], { relays });
  const note = events.find((each) => !address || identifierOf(each) === address.identifier);
  if (!note) throw new DidactylError("not_found", "Nothing was paid: I could not find that note.");
  return note;
}

/** The note's `zap` tags (NIP-57, appendix G). If some have a weight, the others get nothing. */
function weightsOf({ tags, pubkey }: NostrEvent): Map<string, number> {
  const named = tags.filter(([name, key = ""]) => name === "zap" && /^[\da-f]{64}$/.test(key));
  const isWeighted = named.some((tag) => tag[3]?.trim());
  const weights = new Map<string, number>();
  for (const [, key = "", , given] of named) {
    const weight = isWeighted ? Number(given) : 1;
    if (weight > 0 && weight < 1e15) weights.set(key, (weights.get(key) ?? 0) + weight);
  }
  if (weights.size > MAX_SPLITS)
    throw badInput(`That note splits zaps among over ${MAX_SPLITS} people. Zap its author without the note.`);
  return weights.size > 0 ? weights : new Map([[pubkey, 1]]);
}

/** Whole sats that add up to `amount`. What rounding leaves goes to those who lost most by it. */
export function divide(amount: number, weights: number[]): number[] {
  const sum = weights.reduce((a, b) => a + b, 0);
  const parts = weights.map((weight) => ({
    sats: Math.floor((amount * weight) / sum),
    exact: (amount * weight) / sum,
  }));
  const left = parts.reduce((rest, { sats }) => rest - sats, amount);
  for (const part of [...parts].sort((a, b) => b.exact - b.sats - (a.exact - a.sats)).slice(0, left)) part.sats++;
  return parts.map(({ sats }) => sats);
}

function tagsAbout(note?: NostrEvent): string[][] {
  if (!note) return [];
  const address = isAddressableKind(note.kind) ? [["a", `${note.kind}:${note.pubkey}:${identifierOf(note)}`]] : [];
  return [["e", note.id], ...address, ["k", String(note.kind)]];
}

/** Where the receipt is to go: where the payee reads, and where we do. */
async function receiptRelays(host: Host, pubkey: string): Promise<string[]> {
  const lists = await host.directory.listsOf(pubkey).catch(() => undefined);
  const all = union(
    lists?.read.slice(0, MAX_RELAYS / 2),
    host.transport.status().map(({ url }) => url),
  );
  const reachable = all.filter((url) => !isPrivateHost(new URL(url).hostname));
  return (reachable.length > 0 ? reachable : all).slice(0, MAX_RELAYS);
}

async function noAddress(host: Host, pubkey: string): Promise<DidactylError> {
  const { event, isSure } = await newestOf(host, KIND.nutzapInfo, pubkey);
  const offer = event
    ? "They take nutzaps: offer the admin to send one with cashu_wallet_nutzap."
    : "They take no nutzaps either. cashu_wallet_send_token can send them ecash by DM.";
  const caveat = isSure ? "" : ", though not every relay answered";
  return new DidactylError("no_address", `Nothing was paid: I found no Lightning address of theirs${caveat}. ${offer}`);
}

export async function zapShares(host: Host, input: Input<"zap">): Promise<Shares> {
  const { recipient, event_id, amount, comment: content = "" } = input;
  const named = recipient ? payeeOf(host, recipient).to : undefined;
  const note = event_id ? await findNote(host, event_id) : undefined;
  const weights = note && (!named || named === note.pubkey) ? weightsOf(note) : named && new Map([[named, 1]]);
  if (!weights) throw badInput("Give a recipient, an event_id, or both.");
  const amounts = divide(amount, [...weights.values()]);
  const found: Shares = { shares: [], skipped: [] };
  for (const [index, pubkey] of [...weights.keys()].entries()) {
    const sats = amounts[index] ?? 0;
    if (sats === 0) continue;
    const { event } = await newestOf(host, KIND.profile, pubkey);
    const profile = event && profileIn(event);
    const address = addressOf(profile);
    if (!address) {
      found.skipped.push(pubkey);
      continue;
    }
    const name = profile?.display_name ?? profile?.name;
    const tags = [
      ["relays", ...(await receiptRelays(host, pubkey))],
      ["amount", String(sats * 1000)],
      ["lnurl", lnurlOf(address.url)],
      ["p", pubkey],
      ...tagsAbout(note),
    ];
    found.shares.push({
      subject: `${pubkey}:${sats}`,
      amount: sats,
      label: `${shortKey(pubkey)}${name ? ` ${JSON.stringify(plainLine(name, 60))}` : ""}, at ${plainLine(address.shown, 200)}`,
      pubkey,
      payUrl: address.url,
      request: { kind: KIND.zapRequest, tags, content },
    });
  }
  if (found.shares.length === 0) throw await noAddress(host, found.skipped[0] ?? "");
  return found;
}
