// Receiving nutzaps (NIP-61). A wallet publishes a kind 10019 event with its mints, its relays and a public key. A
// sender locks ecash to that key (NUT-11) and publishes it in a kind 9321 event. The wallet redeems it by swapping it
// at the mint, and records that in a kind 7376 event. Sending nutzaps is in orders.ts.

import { tagValue, tagValues } from "@didactyl/nostr";
import type { NostrEvent } from "@didactyl/signer-interface";
import { codeOf, DidactylError, isPrivateHost, parseJson, readRows } from "@didactyl/util";
import * as z from "zod";
import { KIND, NUTZAP_NUTS } from "../constants.ts";
import { relayCaveat, safeMessageOf } from "../messages.ts";
import { distinct, MAX_INPUTS, proofSchema } from "../mint/proofs.ts";
import { newId, type WalletContext } from "../state/context.ts";
import type { Result } from "../state/operation.ts";
import { ensureWallet, walletKeys } from "../state/wallet-event.ts";
import { BAD_ECASH, publicKeyOf, swapIncoming } from "./receive.ts";

/** Anyone can send nutzaps, and other operations wait while they are redeemed, so a round takes only so many. */
const MAX_PER_ROUND = 25;

/**
 * Publishes our kind 10019 event. A relay must first hold the wallet event with the private key, or ecash locked to
 * that key could be lost with this machine.
 */
export async function enable({ host, mints }: WalletContext): Promise<object> {
  for (const url of mints.urls()) {
    const { supports } = await mints.at(url).terms();
    if (!NUTZAP_NUTS.every(supports)) {
      throw new DidactylError("mint_unfit", `The mint ${url} lacks NUT-11 or 12, so anyone could take a nutzap.`);
    }
  }
  await ensureWallet(host, mints.urls());
  const [key] = await walletKeys(host);
  const { events } = await host.transport.query([{ kinds: [KIND.wallet], authors: [host.pubkey] }]);
  if (!key || !events.some(({ id }) => id === host.store.peek({ kind: KIND.wallet })?.id)) {
    throw new DidactylError("no_relay", "No relay holds the wallet's key yet. Try again later.");
  }
  const relays = host.transport.status().map(({ url }) => url);
  const reachable = relays.filter((url) => !isPrivateHost(new URL(url).hostname));
  const ours = [
    ...(reachable.length > 0 ? reachable : relays).map((url) => ["relay", url]),
    ...mints.urls().map((url) => ["mint", url, "sat"]),
    ["pubkey", publicKeyOf(key)],
  ];
  await host.store.edit({ kind: KIND.nutzapInfo }, (current) => {
    const others = current?.tags.filter(([name = ""]) => !["relay", "mint", "pubkey"].includes(name)) ?? [];
    return { tags: [...ours, ...others], content: current?.content ?? "" };
  });
  return { mints: mints.urls() };
}

async function redeemOne(context: WalletContext, event: NostrEvent, subject: string): Promise<Result> {
  const mint = context.mints.at(tagValue(event, "u") ?? "");
  const proofs = z.array(proofSchema).safeParse(tagValues(event, "proof").map(parseJson)).data;
  if (!proofs || (tagValue(event, "unit") ?? "sat") !== "sat") throw new DidactylError(BAD_ECASH, "It is malformed.");
  await context.journal.refuseRepeat(subject);
  if ((await mint.states(proofs.slice(0, MAX_INPUTS))).includes("SPENT")) {
    throw new DidactylError(BAD_ECASH, "It was already redeemed.");
  }
  const nutzap = { id: event.id, from: event.pubkey };
  const terms = await mint.terms();
  return swapIncoming(context, { id: newId(), subject, mint, terms, proofs: distinct(proofs), nutzap });
}

/** Redeems the nutzaps sent to us at our mints. Their comments are foreign text, and are not returned. */
export async function redeem(context: WalletContext, since?: number): Promise<object> {
  const { host, storage, mints, journal } = context;
  if ((await walletKeys(host)).length === 0) {
    throw new DidactylError("no_wallet", 'Nobody can nutzap this wallet yet. Use the action "enable" first.');
  }
  await journal.resumeAll();
  const urls = mints.urls().flatMap((url) => [url, `${url}/`]);
  const filter = { kinds: [KIND.nutzap], "#p": [host.pubkey], "#u": urls, ...(since && { since }) };
  const found = await host.transport.query([filter], { page: true, signal: host.stopping });
  const nutzaps: object[] = [];
  // Those that failed before go last. Otherwise `MAX_PER_ROUND` nutzaps that always fail would block all others.
  const tries = new Map(await readRows(storage, "tries/", z.number()));
  const triesOf = ({ id }: NostrEvent): number => tries.get(id) ?? 0;
  for (const event of [...found.events].sort((a, b) => triesOf(a) - triesOf(b))) {
    const subject = `nutzap:${event.id}`;
    const refused = `refused/${event.id}`;
    const isOld = (await journal.hasSucceeded(subject)) || (await storage.get(refused));
    if (isOld) continue;
    if (nutzaps.length === MAX_PER_ROUND) return { nutzaps, incomplete: "There are more. Redeem again." };
    const result = await redeemOne(context, event, subject).catch((error): Result => {
      const isFinal = codeOf(error) === BAD_ECASH || codeOf(error) === "untrusted_mint";
      return { state: isFinal ? "failed" : "pending", error: safeMessageOf(error), final: isFinal };
    });
    const { final, ...shown } = result;
    if (final) await storage.write({ [refused]: "true" });
    else if (shown.state !== "done") await storage.write({ [`tries/${event.id}`]: `${triesOf(event) + 1}` });
    nutzaps.push({ from: event.pubkey, ...shown });
  }
  return { nutzaps, incomplete: relayCaveat(found) };
}
