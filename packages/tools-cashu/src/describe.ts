// How payments are put in an approval question. The price and the mint come from the call's action.
import type { CallDescription, DescribedValue } from "@didactyl/core";
import type { Host } from "@didactyl/nostr";
import { bareIdentifier, parsePublicKey } from "@didactyl/signer-interface";
import { eventIdOf, type Input } from "./inputs.ts";

function payee(host: Host, text = ""): DescribedValue {
  return { label: "To", person: (bareIdentifier(text) === "admin" && host.admin()) || parsePublicKey(text) };
}

/** Clients show a whole invoice as a button that pays it. Its amount and its payee are in the action's detail. */
const shortInvoice = (invoice: string): string => `${invoice.slice(0, 20)}…${invoice.slice(-8)}`;

export const describeMelt = ({ invoice }: Input<"melt">): CallDescription => ({
  summary: "pay this Lightning invoice",
  arguments: { invoice: { label: "Invoice", value: shortInvoice(invoice) }, mint: "Mint" },
});

export const describeToken = (host: Host, { recipient, amount }: Input<"sendToken">): CallDescription => ({
  summary: `send ${amount} sats as ecash`,
  arguments: { recipient: payee(host, recipient), amount: [], memo: "Memo", mint: "Mint" },
});

export function describeNutzap(host: Host, { action, recipient, amount, event_id }: Input<"nutzap">): CallDescription {
  if (action !== "send") {
    const summary = action === "enable" ? "publish how to send me nutzaps" : "collect my nutzaps";
    return { summary, arguments: { action: [] } };
  }
  return {
    summary: `tip ${amount} sats in public`,
    arguments: {
      action: [],
      amount: [],
      recipient: payee(host, recipient),
      event_id: event_id ? { label: "For", event: { id: eventIdOf(event_id) } } : undefined,
      comment: "Public comment",
    },
  };
}

export const describeLightningPay = ({ to, amount }: Input<"lightningPay">): CallDescription => ({
  summary: amount ? `pay ${amount} sats over Lightning` : "pay this Lightning invoice",
  arguments: {
    to: { label: "To", value: /^\W*(lightning:\W*)?ln(bc|tb|sb)[^@]*$/i.test(to) ? shortInvoice(to) : to },
    amount: [],
  },
});

export function describeZap(host: Host, { recipient, event_id, amount, as }: Input<"zap">): CallDescription {
  const note = event_id && !/naddr1/i.test(event_id) ? eventIdOf(event_id) : undefined;
  return {
    summary: `zap ${amount} sats in public${as === "admin" ? ", as you" : ""}`,
    arguments: {
      amount: [],
      as: [],
      recipient: recipient ? payee(host, recipient) : undefined,
      event_id: note ? { label: "For", event: { id: note } } : undefined,
      comment: "Public comment",
    },
  };
}
