// How payments are put in an approval question. The price and the mint come from the call's action.
import type { CallDescription, DescribedValue } from "@didactyl/core";
import type { Host } from "@didactyl/nostr";
import { bareIdentifier, parsePublicKey } from "@didactyl/signer-interface";
import { eventIdOf, type Input } from "./inputs.ts";

function payee(host: Host, text = ""): DescribedValue {
  return { label: "To", person: (bareIdentifier(text) === "admin" && host.admin()) || parsePublicKey(text) };
}

/** Clients show a whole invoice as a button that pays it. Its amount and its payee are in the action's detail. */
export const describeMelt = ({ invoice }: Input<"melt">): CallDescription => ({
  summary: "pay this Lightning invoice",
  arguments: { invoice: { label: "Invoice", value: `${invoice.slice(0, 20)}…${invoice.slice(-8)}` }, mint: "Mint" },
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
