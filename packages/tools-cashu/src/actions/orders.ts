import { type Host, relayUrls, tagValue, tagValues } from "@didactyl/nostr";
import { bareIdentifier, type NostrEvent, parsePublicKey } from "@didactyl/signer-interface";
import { DidactylError, MINUTE, seconds, union } from "@didactyl/util";
import { secp256k1 } from "@noble/curves/secp256k1.js";
import { hexToBytes } from "@noble/hashes/utils.js";
import { npubEncode } from "nostr-tools/nip19";
import QuickLRU from "quick-lru";
import { KIND, NUTZAP_NUTS } from "../constants.ts";
import { eventIdOf, type Input } from "../inputs.ts";
import { parseInvoice } from "../mint/invoice.ts";
import { mintUrl } from "../mint/trusted.ts";
import type { WalletContext } from "../state/context.ts";
import type { Purpose } from "../state/operation.ts";
import { meltQuoteSchema } from "../state/settle.ts";
import { MELT_PREFIX, type Order } from "./pay.ts";

const MAX_NUTZAP_RELAYS = 5;

/** `what` names the payee and the amount for the approval question. */
export type DescribedOrder = Order & { what: string };

/** Turns each paying tool's arguments into an `Order`. These check the arguments, and move no money. */
export interface Orders {
  melt(input: Input<"melt">): Promise<DescribedOrder>;
  token(input: Input<"sendToken">): Promise<DescribedOrder>;
  nutzap(input: Input<"nutzap">): Promise<DescribedOrder>;
}

const isOnCurve = (x: string): boolean => secp256k1.utils.isValidPublicKey(hexToBytes(`02${x}`));

function payeeOf(host: Host, text: string): { to: string; name: string } {
  const to = bareIdentifier(text) === "admin" ? host.admin() : parsePublicKey(text);
  if (!to) throw new DidactylError("no_admin", "No admin is set. Give an npub instead.");
  if (to === host.pubkey) throw new DidactylError("bad_payee", "That is my own key.");
  // Nothing can be encrypted to a key that is not on the curve. Without this check we would find that out only after
  // the mint had swapped the ecash.
  if (!isOnCurve(to)) throw new DidactylError("bad_payee", "Nobody can have that key. Copy it again.");
  return { to, name: `${npubEncode(to).slice(0, 25)}…${host.isAdmin(to) ? " (the admin)" : ""}` };
}

/** The payee's kind 10019 event (NIP-61). `lock` is the key to lock their ecash to. */
async function nutzapInfo(host: Host, pubkey: string): Promise<NostrEvent & { lock: string }> {
  const relays = union(host.directory.searched(), (await host.directory.listsOf(pubkey)).write);
  const { events, failed } = await host.transport.query([{ kinds: [KIND.nutzapInfo], authors: [pubkey] }], { relays });
  const [info] = events;
  const x = /^(?:0[23])?([0-9a-f]{64})$/.exec((info && tagValue(info, "pubkey"))?.toLowerCase() ?? "")?.[1];
  if (info && x && isOnCurve(x)) return { ...info, lock: `02${x}` };
  const caveat = failed.length > 0 ? ", though not every relay answered" : "";
  throw new DidactylError(
    "no_nutzaps",
    `I found no key for nutzaps to them (kind 10019)${caveat}. Send a token instead.`,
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
      const { text, sats, hash, payee, expires } = parseInvoice(input.invoice);
      const refuse = (why: string): DidactylError => new DidactylError("bad_invoice", why);
      if (!(sats > 0)) throw refuse("That invoice has no amount. Ask for one that does.");
      if (expires <= seconds(host.clock)) throw refuse("That invoice has expired. Ask for a new one.");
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
        throw new DidactylError("no_shared_mint", "They take nutzaps at none of my mints. Ask them for an invoice.");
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
