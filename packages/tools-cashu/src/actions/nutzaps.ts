import { tagValue, tagValues } from "@didactyl/nostr";
import type { NostrEvent } from "@didactyl/signer-interface";
import { DidactylError, isPrivateHost, parseJson, readRows } from "@didactyl/util";
import * as z from "zod";
import { type Books, newId } from "../books/books.ts";
import type { Result } from "../books/operation.ts";
import { ensureWallet, walletKey } from "../books/wallet-event.ts";
import { distinct, MAX_INPUTS, proofSchema } from "../mint/proofs.ts";
import { KIND } from "../names.ts";
import { silenceIn, troubleOf } from "../trouble.ts";
import { BAD_ECASH, publicKeyOf, take } from "./receive.ts";

/** Anyone can send nutzaps, and other operations wait meanwhile. */
const MAX_PER_ROUND = 25;

/** Publishes our kind 10019, once a relay holds the key that it names. */
export async function enable({ host, mints }: Books): Promise<object> {
  for (const url of mints.urls()) {
    const { supports } = await mints.at(url).terms();
    if (!supports("11") || !supports("12")) {
      throw new DidactylError("mint_unfit", `The mint ${url} lacks NUT-11 or 12, so anyone could take a nutzap.`);
    }
  }
  await ensureWallet(host, mints.urls());
  const key = await walletKey(host);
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

async function redeemOne(books: Books, event: NostrEvent, subject: string): Promise<Result> {
  const mint = books.mints.at(tagValue(event, "u") ?? "");
  const proofs = z.array(proofSchema).safeParse(tagValues(event, "proof").map(parseJson)).data;
  if (!proofs || (tagValue(event, "unit") ?? "sat") !== "sat") throw new DidactylError(BAD_ECASH, "It is malformed.");
  await books.journal.refuseRepeat(subject);
  if ((await mint.states(proofs.slice(0, MAX_INPUTS))).includes("SPENT")) {
    throw new DidactylError(BAD_ECASH, "It was already redeemed.");
  }
  const nutzap = { id: event.id, from: event.pubkey };
  return take(books, { id: newId(), subject, mint, terms: await mint.terms(), proofs: distinct(proofs), nutzap });
}

/** Collects nutzaps at our mints. Their comments are withheld. */
export async function redeem(books: Books, since?: number): Promise<object> {
  const { host, storage, mints, journal } = books;
  if (!(await walletKey(host))) {
    throw new DidactylError("no_wallet", 'Nobody can nutzap this wallet yet. Use the action "enable" first.');
  }
  await journal.resumeAll();
  const urls = mints.urls().flatMap((url) => [url, `${url}/`]);
  const filter = { kinds: [KIND.nutzap], "#p": [host.pubkey], "#u": urls, ...(since && { since }) };
  const found = await host.transport.query([filter], { page: true, signal: host.stopping });
  const nutzaps: object[] = [];
  // Those that failed before go last, or a round's worth that always fail would keep the rest out.
  const tries = new Map(await readRows(storage, "tries/", z.number()));
  const triesOf = ({ id }: NostrEvent): number => tries.get(id) ?? 0;
  for (const event of [...found.events].sort((a, b) => triesOf(a) - triesOf(b))) {
    const subject = `nutzap:${event.id}`;
    const refused = `refused/${event.id}`;
    const isOld = (await journal.hasHad(subject)) || (await storage.get(refused));
    if (isOld) continue;
    if (nutzaps.length === MAX_PER_ROUND) return { nutzaps, incomplete: "There are more. Redeem again." };
    const result = await redeemOne(books, event, subject).catch((error): Result => {
      const isFinal = error instanceof DidactylError && [BAD_ECASH, "untrusted_mint"].includes(error.code);
      return { state: isFinal ? "failed" : "pending", error: troubleOf(error), final: isFinal };
    });
    const { final, ...shown } = result;
    if (final) await storage.write({ [refused]: "true" });
    else if (shown.state !== "done") await storage.write({ [`tries/${event.id}`]: `${triesOf(event) + 1}` });
    nutzaps.push({ from: event.pubkey, ...shown });
  }
  return { nutzaps, incomplete: silenceIn(found) };
}
