import { tagValue } from "@didactyl/nostr";
import { DidactylError } from "@didactyl/util";
import { type Books, holdings, proofsAt } from "../books/books.ts";
import { unseal } from "../books/sealed.ts";
import { tagsSchema } from "../books/wallet-event.ts";
import type { Input } from "../inputs.ts";
import { distinct, total } from "../mint/proofs.ts";
import { KIND } from "../names.ts";
import { silenceIn, troubleOf } from "../trouble.ts";

const dateOf = (time: number): string => new Date(time * 1000).toISOString();

export async function balance(books: Books): Promise<object> {
  const { host, mints, ledger, journal } = books;
  if (host.isActive()) await journal.resumeAll();
  const { tokens, missing, doubts } = await ledger.survey();
  const lines: { mint: string; sats: number; pending?: number; unchecked?: number }[] = [];
  for (const mint of mints.urls()) {
    try {
      const { free, pending } = await holdings(books, tokens, mints.at(mint));
      lines.push({ mint, sats: total(free), pending: total(pending) || undefined });
      const lost = missing.filter(({ proofs }) =>
        proofs.some(({ secret }) => free.some((each) => each.secret === secret)),
      );
      if (lost.length > 0 && host.isActive()) {
        await host.send(lost.map(({ event }) => ({ events: [event], route: { to: "own" } })));
      }
    } catch (error) {
      const unchecked = total(proofsAt(tokens, mint));
      doubts.push(`${troubleOf(error)} Up to ${unchecked} sats there are not counted.`);
    }
  }
  const elsewhere = total(distinct(tokens.flatMap(({ mint, proofs }) => (mints.urls().includes(mint) ? [] : proofs))));
  if (elsewhere > 0) doubts.push(`Up to ${elsewhere} sats are at mints outside wallet.mints, and are not counted.`);
  const sats = lines.reduce((sum, line) => sum + line.sats, 0);
  if (sats === 0 && doubts.length > 0) {
    throw new DidactylError("balance_unknown", `The balance is not known. ${doubts.join(" ")}`);
  }
  const unfinished = (await journal.open()).map(({ purpose, amount, at }) => ({
    type: purpose.type,
    amount,
    since: dateOf(at),
  }));
  return {
    sats,
    mints: lines,
    ...(unfinished.length > 0 && { unfinished }),
    ...(doubts.length > 0 && { incomplete: doubts.join(" ") }),
  };
}

export async function history({ host }: Books, { limit }: Input<"history">): Promise<object> {
  const filter = { kinds: [KIND.history], authors: [host.pubkey], limit };
  const found = await host.transport.query([filter], { page: true, signal: host.stopping });
  const entries: object[] = [];
  for (const event of found.events.slice(0, limit)) {
    const entry = { tags: (await unseal(host, event, tagsSchema)) ?? [] };
    const [direction, amount] = [tagValue(entry, "direction"), Number(tagValue(entry, "amount"))];
    if ((direction !== "in" && direction !== "out") || (tagValue(entry, "unit") ?? "sat") !== "sat") continue;
    entries.push({ at: dateOf(event.created_at), direction, amount, nutzap_from: tagValue(event, "p") });
  }
  return { entries, incomplete: silenceIn(found) };
}
