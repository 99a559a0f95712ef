import { type Host, relayUrls, tagValue, tagValues } from "@didactyl/nostr";
import { profileIn } from "@didactyl/nostr/reading";
import type { NostrEvent } from "@didactyl/signer-interface";
import { DidactylError, MINUTE, seconds } from "@didactyl/util";
import QuickLRU from "quick-lru";
import { KIND, MELT_PREFIX, NUTZAP_NUTS } from "../constants.ts";
import { eventIdOf, type Input } from "../inputs.ts";
import { type Invoice, parseInvoice } from "../mint/invoice.ts";
import { mintUrl } from "../mint/trusted.ts";
import { addressOf, isOnCurve, newestOf, payeeOf } from "../payees.ts";
import type { WalletContext } from "../state/context.ts";
import type { Purpose } from "../state/operation.ts";
import { meltQuoteSchema } from "../state/settle.ts";
import type { Order } from "./pay.ts";

const MAX_NUTZAP_RELAYS = 5;

const refuse = (why: string): DidactylError => new DidactylError("bad_invoice", why);

/** `what` names the payee and the amount for the approval question. */
export type DescribedOrder = Order & { what: string };

/** Turns each paying tool's arguments into an `Order`. These check the arguments, and move no money. */
export interface Orders {
  melt(input: Input<"melt">): Promise<DescribedOrder>;
  token(input: Input<"sendToken">): Promise<DescribedOrder>;
  nutzap(input: Input<"nutzap">): Promise<DescribedOrder>;
}

/** An invoice that can be paid as it is. */
export function checkedInvoice(host: Host, text: string): Invoice {
  const invoice = parseInvoice(text);
  if (!(invoice.sats > 0)) throw refuse("That invoice has no amount. Ask for one that does.");
  if (invoice.expires <= seconds(host.clock)) throw refuse("That invoice has expired. Ask for a new one.");
  return invoice;
}

/** What else to try for someone who cannot be sent a nutzap. */
async function otherWay(host: Host, pubkey: string, otherwise: string): Promise<string> {
  const { event } = await newestOf(host, KIND.profile, pubkey);
  return event && addressOf(profileIn(event))
    ? "They have a Lightning address: offer the admin to zap them with nostr_zap."
    : otherwise;
}

/** The payee's kind 10019 event (NIP-61). `lock` is the key to lock their ecash to. */
async function nutzapInfo(host: Host, pubkey: string): Promise<NostrEvent & { lock: string }> {
  const { event: info, isSure } = await newestOf(host, KIND.nutzapInfo, pubkey);
  const x = /^(?:0[23])?([0-9a-f]{64})$/.exec((info && tagValue(info, "pubkey"))?.toLowerCase() ?? "")?.[1];
  if (info && x && isOnCurve(x)) return { ...info, lock: `02${x}` };
  const caveat = isSure ? "" : ", though not every relay answered";
  throw new DidactylError(
    "no_nutzaps",
    `I found no key for nutzaps to them (kind 10019)${caveat}. ${await otherWay(host, pubkey, "Send a token instead.")}`,
  );
}

export function createOrders({ host, mints }: WalletContext): Orders {
  /**
   * Melt quotes (NUT-05) are reused until they expire, so that the fee that the admin approves is the one asked about.
   */
  const quotes = new QuickLRU<string, { purpose: Purpose; expires: number }>({ maxSize: 100 });
  const from = (named?: string): string[] => (named ? [named] : mints.urls());

  return {
    async melt(input) {
      const { text, sats, hash, payee, expires } = checkedInvoice(host, input.invoice);
      return {
        subject: MELT_PREFIX + hash,
        amount: sats,
        from: from(input.mint),
        what: `${sats} sats to the Lightning node ${payee.slice(0, 26)}…`,
        async purposeAt(mint) {
          const kept = quotes.get(mint.url + text);
          if (kept && kept.expires > seconds(host.clock) + MINUTE) return kept.purpose;
          const quote = await mint.request("melt/quote/bolt11", meltQuoteSchema, { request: text, unit: "sat" });
          if (quote.amount !== sats) throw refuse(`The mint asks ${quote.amount} sats for an invoice of ${sats}.`);
          const purpose = { type: "melt", quote: quote.quote, reserve: quote.fee_reserve } as const;
          quotes.set(mint.url + text, { purpose, expires: quote.expiry ?? expires });
          return purpose;
        },
      };
    },

    async token({ recipient, amount, memo, mint }) {
      const { to, name } = payeeOf(host, recipient);
      return {
        subject: `token:${to}:${amount}`,
        amount,
        from: from(mint),
        what: `${amount} sats to ${name} as a token by DM`,
        purposeAt: () => ({ type: "token", to, memo }),
      };
    },

    async nutzap({ recipient, amount, comment = "", event_id }) {
      if (!recipient || !amount) throw new DidactylError("bad_input", "To send a nutzap, give recipient and amount.");
      const { to, name } = payeeOf(host, recipient);
      const about = event_id ? [["e", eventIdOf(event_id)]] : [];
      const { lock, ...info } = await nutzapInfo(host, to);
      // Maps the normal form of each of their mints' URLs to their own spelling, which NIP-61 wants in the nutzap.
      const theirs = new Map(
        info.tags
          .filter(([tag, , ...units]) => tag === "mint" && (units.length === 0 || units.includes("sat")))
          .map(([, url = ""]) => [mintUrl(url), url]),
      );
      const shared = mints.urls().filter((url) => theirs.has(url));
      if (shared.length === 0) {
        const advice = await otherWay(host, to, "Ask them for an invoice.");
        throw new DidactylError("no_shared_mint", `They take nutzaps at none of my mints. ${advice}`);
      }
      const relays = relayUrls(tagValues(info, "relay")).slice(0, MAX_NUTZAP_RELAYS);
      return {
        subject: `zap:${to}:${amount}`,
        amount,
        from: shared,
        what: `${amount} sats to ${name} as a public nutzap`,
        purposeAt({ url }, { supports }) {
          if (!NUTZAP_NUTS.every(supports)) {
            throw new DidactylError("mint_unfit", `The mint ${url} lacks NUT-11 or 12, which nutzaps need.`);
          }
          const tags = [["u", theirs.get(url) ?? url], ["p", to], ...about];
          return { type: "nutzap", to, lock, relays, comment, tags };
        },
      };
    },
  };
}
