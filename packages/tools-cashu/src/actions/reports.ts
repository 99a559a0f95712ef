import { tagValue } from "@didactyl/nostr";
import { DidactylError } from "@didactyl/util";
import { KIND } from "../constants.ts";
import type { Input } from "../inputs.ts";
import { dateOf, relayCaveat, safeMessageOf, saidIn } from "../messages.ts";
import { distinct, total } from "../mint/proofs.ts";
import { connectedBalance } from "../nwc/account.ts";
import { holdings, proofsAt, type WalletContext } from "../state/context.ts";
import { isOutgoing } from "../state/operation.ts";
import { decryptJson } from "../state/signer.ts";
import { tagsSchema } from "../state/wallet-event.ts";

interface Unfinished {
  type: string;
  amount: number;
  since: string;
  why: string;
  /** The ecash that is frozen meanwhile. */
  holds?: number;
  said?: string;
}

async function unfinishedIn({ journal, connected }: WalletContext): Promise<Unfinished[]> {
  const notYet = "It was interrupted, and has not been taken up again.";
  return [
    ...(await journal.unfinished()).map((operation) => {
      const { purpose, amount, at, why = notYet, said, inputs } = operation;
      const holds = isOutgoing(operation) ? total(inputs) : undefined;
      return { type: purpose.type, amount, since: dateOf(at), why, holds, said };
    }),
    ...(await connected.open()).map(({ amount, at, why = notYet }) => ({
      type: "nwc",
      amount,
      since: dateOf(at),
      why,
    })),
  ];
}

const ownersWallet = ({ host }: WalletContext): Promise<object> =>
  connectedBalance(host).then(
    (sats) => ({ sats }),
    (error) => ({ error: safeMessageOf(error), said: saidIn(error) }),
  );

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
  const owners = host.walletConnect?.() ? await ownersWallet(context) : undefined;
  if (sats === 0 && caveats.length > 0 && !owners) {
    throw new DidactylError("balance_unknown", `The balance is not known. ${caveats.join(" ")}`);
  }
  const unfinished = await unfinishedIn(context);
  const held = unfinished.reduce((sum, { holds = 0 }) => sum + holds, 0);
  const heldElsewhere = lines.reduce((sum, { pending = 0 }) => sum + pending, 0) - held;
  return {
    sats,
    mints: lines,
    ...(owners && { admins_wallet: owners }),
    ...(unfinished.length > 0 && { unfinished }),
    ...(heldElsewhere > 0 && {
      note: `${heldElsewhere} sats are pending in a payment that another wallet or runtime began.`,
    }),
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
