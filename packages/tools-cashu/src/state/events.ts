import { getEncodedToken } from "@cashu/cashu-ts";
import type { Host } from "@didactyl/nostr";
import { KIND } from "../constants.ts";
import { type Proof, toLibrary } from "../mint/proofs.ts";
import { isOutgoing, type Operation } from "./operation.ts";
import { encryptJson, signNow } from "./signer.ts";
import type { Rollover } from "./token-store.ts";
import type { Outgoing } from "./unsent.ts";

export const tokenOf = (mint: string, proofs: Proof[], memo?: string): string =>
  getEncodedToken({ mint, unit: "sat", memo, proofs: proofs.map(toLibrary) });

/** The events that carry ecash to the payee: a DM with a token, or a nutzap. A Lightning payment needs none. */
export async function paymentEvents(host: Host, { purpose, mint }: Operation, proofs: Proof[]): Promise<Outgoing[]> {
  if (purpose.type === "token") {
    const text = tokenOf(mint, proofs, purpose.memo);
    const { parcels } = await host.compose({ to: purpose.to, text });
    return parcels.map((parcel, index) =>
      index === 0 ? { role: "payment", parcel: { ...parcel, insist: true } } : { role: "note", parcel },
    );
  }
  if (purpose.type !== "nutzap") return [];
  const tags = [...proofs.map((proof) => ["proof", JSON.stringify(proof)]), ["unit", "sat"], ...purpose.tags];
  const events = [await signNow(host, KIND.nutzap, purpose.comment, tags)];
  const { relays: urls, to } = purpose;
  const route = urls.length > 0 ? { to: "relays" as const, urls } : { to: "own" as const, mentions: [to] };
  return [{ role: "payment", parcel: { events, route, insist: true } }];
}

/** NIP-60's record of a change of `sats` in the balance: new token events, a deletion and a history entry. */
export async function stateEvents(
  host: Host,
  operation: Operation,
  { created, destroyed }: Rollover,
  sats: number,
): Promise<Outgoing[]> {
  const route = { to: "own" } as const;
  const messages: Outgoing[] = created.length > 0 ? [{ role: "tokens", parcel: { events: created, route } }] : [];
  if (destroyed.length > 0) {
    const tags = [...destroyed.map((id) => ["e", id]), ["k", String(KIND.token)]];
    messages.push({ role: "deletion", parcel: { events: [await signNow(host, KIND.deletion, "", tags)], route } });
  }
  // Making change at a mint that takes no fee.
  if (sats === 0) return messages;
  const entry = await encryptJson(host, [
    ["direction", isOutgoing(operation) ? "out" : "in"],
    ["amount", String(sats)],
    ["unit", "sat"],
    ...destroyed.map((id) => ["e", id, "", "destroyed"]),
    ...created.map(({ id }) => ["e", id, "", "created"]),
  ]);
  const nutzap = operation.purpose.type === "receive" ? operation.purpose.nutzap : undefined;
  const tags = nutzap && [
    ["e", nutzap.id, "", "redeemed"],
    ["p", nutzap.from],
  ];
  const events = [await signNow(host, KIND.history, entry, tags)];
  return [...messages, { role: "note", parcel: { events, route: { ...route, mentions: nutzap && [nutzap.from] } } }];
}
