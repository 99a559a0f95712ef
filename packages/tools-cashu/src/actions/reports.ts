import { tagValue } from "@didactyl/nostr";
import { DidactylError } from "@didactyl/util";
import { KIND } from "../constants.ts";
import type { Input } from "../inputs.ts";
import { dateOf, relayCaveat, safeMessageOf } from "../messages.ts";
import { distinct, total } from "../mint/proofs.ts";
import { holdings, proofsAt, type WalletContext } from "../state/context.ts";
import { decryptJson } from "../state/signer.ts";
import { tagsSchema } from "../state/wallet-event.ts";

/** Counts only proofs that their mint says are unspent. Also publishes again any token event that relays have lost. */
export async function balance(context: WalletContext): Promise<object> {
  const { host, mints, tokenStore, journal } = context;
  if (host.isActive()) await journal.resumeAll();
  const { tokens, missing, caveats } = await tokenStore.sync();
  const lines: { mint: string; sats: number; pending?: number; unchecked?: number }[] = [];
  for (const mint of mints.urls()) {
    try {
      const { free, pending } = await holdings(context, tokens, mints.at(mint));
      lines.push({ mint, sats: total(free), pending: total(pending) || undefined });
      const lost = missing.filter(({ proofs }) =>
        proofs.some(({ secret }) => free.some((each) => each.secret === secret)),
      );
      if (lost.length > 0 && host.isActive()) {
        await host.send(lost.map(({ event }) => ({ events: [event], route: { to: "own" } })));
      }
    } catch (error) {
      const unchecked = total(proofsAt(tokens, mint));
      caveats.push(`${safeMessageOf(error)} Up to ${unchecked} sats there are not counted.`);
    }
  }
  const elsewhere = total(distinct(tokens.flatMap(({ mint, proofs }) => (mints.urls().includes(mint) ? [] : proofs))));
  if (elsewhere > 0) caveats.push(`Up to ${elsewhere} sats are at mints outside wallet.mints, and are not counted.`);
  const sats = lines.reduce((sum, line) => sum + line.sats, 0);
  if (sats === 0 && caveats.length > 0) {
    throw new DidactylError("balance_unknown", `The balance is not known. ${caveats.join(" ")}`);
  }
  const unfinished = (await journal.unfinished()).map(({ purpose, amount, at }) => ({
    type: purpose.type,
    amount,
    since: dateOf(at),
  }));
  return {
    sats,
    mints: lines,
    ...(unfinished.length > 0 && { unfinished }),
    ...(caveats.length > 0 && { incomplete: caveats.join(" ") }),
  };
}

/** Our kind 7376 history events (NIP-60), newest first. */
export async function history({ host }: WalletContext, { limit }: Input<"history">): Promise<object> {
  const filter = { kinds: [KIND.history], authors: [host.pubkey], limit };
  const found = await host.transport.query([filter], { page: true, signal: host.stopping });
  const entries: object[] = [];
  for (const event of found.events.slice(0, limit)) {
    const entry = { tags: (await decryptJson(host, event, tagsSchema)) ?? [] };
    const [direction, amount] = [tagValue(entry, "direction"), Number(tagValue(entry, "amount"))];
    if ((direction !== "in" && direction !== "out") || (tagValue(entry, "unit") ?? "sat") !== "sat") continue;
    entries.push({ at: dateOf(event.created_at), direction, amount, nutzap_from: tagValue(event, "p") });
  }
  return { entries, incomplete: relayCaveat(found) };
}
