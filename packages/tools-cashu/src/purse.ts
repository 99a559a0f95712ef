// The wallet as the agent's own code uses it, to buy model credit and to take pasted tokens.
import type { Purse, Receipt } from "@didactyl/core";
import { codeOf, DidactylError, MINUTE, readKey, seconds } from "@didactyl/util";
import * as z from "zod";
import { enable, redeem } from "./actions/nutzaps.ts";
import { fund, type Offer, type Order, pay } from "./actions/pay.ts";
import { receive } from "./actions/receive.ts";
import { collect, invoice, openInvoices } from "./actions/top-up.ts";
import { KIND, PENDING, WITHDRAWN } from "./constants.ts";
import { errorQuoting, safeMessageOf, saidIn } from "./messages.ts";
import { parseInvoice } from "./mint/invoice.ts";
import { total } from "./mint/proofs.ts";
import { mintUrl } from "./mint/trusted.ts";
import { holdings, newId, type WalletContext } from "./state/context.ts";
import { type Result, resultSchema } from "./state/operation.ts";

type Withdrawal = Parameters<Purse["withdraw"]>[1];
type OpenInvoice = Awaited<ReturnType<typeof openInvoices>>[number][1];

/** An open invoice is shown again only while there is time to pay it. */
const TIME_TO_PAY = 10 * MINUTE;
const fees = z.object({ amount: z.number(), fee: z.number() });

/** Ends the id of the payment with which the owner's own wallet buys the ecash for a withdrawal. */
const REFILL = "-in";

export function createPurse(
  context: WalletContext,
  withLock: <Value>(work: () => Promise<Value>) => Promise<Value>,
): Purse {
  const { host, storage, mints, journal, connected } = context;

  const locked = <Value>(work: () => Promise<Value>): Promise<Value> =>
    withLock(work).catch((error) => {
      throw errorQuoting(codeOf(error) ?? "wallet", safeMessageOf(error), saidIn(error));
    });

  const isPayable = ({ amount, expires, mint }: OpenInvoice, sats: number): boolean =>
    amount === sats && expires > seconds(host.clock) + TIME_TO_PAY && mints.urls().includes(mint);

  /** The sats at each mint that answers. Rejects if none is known to hold any while one may. */
  async function satsByMint(): Promise<Map<string, number>> {
    const { tokens, caveats } = await context.tokenStore.sync();
    const sats = new Map<string, number>();
    for (const url of mints.urls()) {
      await holdings(context, tokens, mints.at(url)).then(
        ({ free }) => sats.set(url, total(free)),
        (error) => caveats.push(safeMessageOf(error)),
      );
    }
    const isUnknown = sats.size < mints.urls().length && ![...sats.values()].some(Boolean);
    if (isUnknown) throw new DidactylError("balance_unknown", caveats.join(" "));
    return sats;
  }

  /** The largest token that costs at most `most`, from the first mint that can give `least`. */
  async function offerFor(id: string, { least, most, mints: theirs }: Withdrawal): Promise<Offer | undefined> {
    const isTheirs = (url: string): number => Number(theirs.some((each) => mintUrl(each) === url));
    let lacksRoom = false;
    for (const [url, held] of [...(await satsByMint())].sort(([a], [b]) => isTheirs(b) - isTheirs(a))) {
      const purposeAt: Order["purposeAt"] = () => ({ type: "withdrawal" });
      let amount = Math.min(most, held);
      for (let tries = 0; amount >= least && tries < 25; tries++) {
        const funding = await fund(context, { subject: `withdrawal:${id}`, amount, from: [url], purposeAt }).catch(
          (error) => {
            if (codeOf(error) !== "no_funds") throw error;
          },
        );
        if (funding && funding.offer.sats <= most) return funding.offer;
        lacksRoom ||= funding !== undefined;
        amount--;
      }
    }
    // More ecash would not help.
    if (lacksRoom) throw new DidactylError("over_limit", `With the mint's fee it would cost over ${most} sats.`);
    return undefined;
  }

  /** Gives `id` the invoice of an earlier refill that failed, so that an empty wallet does not pile up open ones. */
  async function reuseInvoice(id: string, sats: number): Promise<void> {
    for (const [old, row] of await openInvoices(context)) {
      const paid = old.endsWith(REFILL) ? await readKey(storage, `result/${old}`, resultSchema) : undefined;
      if (paid?.state === "failed" && isPayable(row, sats))
        return storage.write({ [PENDING.invoice + old]: undefined, [PENDING.invoice + id]: JSON.stringify(row) });
    }
  }

  /** Buys ecash with the owner's own wallet. */
  async function refill(id: string, { most: amount, mints: theirs }: Withdrawal): Promise<void> {
    const mint = mints.urls().find((url) => theirs.some((each) => mintUrl(each) === url));
    let paid = await connected.resume(id);
    if (!paid) {
      await reuseInvoice(id, amount);
      const bill = parseInvoice((await invoice(context, { amount, mint }, id)).invoice);
      paid = await connected.begin(id, bill);
    }
    if (paid.state === "failed") throw errorQuoting("wallet", String(paid.error), paid.said);
    await collect(context, {});
    if ((await openInvoices(context)).some(([open]) => open === id))
      throw new DidactylError("unfinished", "The sats from your own wallet have yet to reach the mint.");
  }

  async function takeOut(id: string, order: Withdrawal): Promise<Result> {
    const isRefilling = (await storage.get(`result/${id}${REFILL}`)) ?? (await storage.get(PENDING.nwc + id + REFILL));
    let offer = isRefilling ? undefined : await offerFor(id, order);
    if (!offer && host.walletConnect?.()) await refill(id + REFILL, order);
    if (!offer && (isRefilling || host.walletConnect?.())) offer = await offerFor(id, order);
    if (!offer) throw new DidactylError("no_funds", `My wallet has less than the ${order.least} sats that it takes.`);
    return pay(context, id, offer, host.stopping);
  }

  async function take(id: string, token: string): Promise<Receipt> {
    const result = await receive(context, { token }, id).catch((error): Result => {
      if (codeOf(error) !== "already_taken") throw error;
      return { state: "failed", spent: true };
    });
    if (result.state !== "failed") return { state: result.state, sats: result.amount ?? 0 };
    if (result.spent) return { state: "spent" };
    // Forgotten, so that the same id can try again.
    await storage.write({ [`result/${id}`]: undefined });
    throw errorQuoting("mint_refused", String(result.error), result.said);
  }

  return {
    balance: () =>
      locked(async () => {
        await collect(context, {});
        if (host.store.peek({ kind: KIND.nutzapInfo })) await redeem(context).catch(() => {});
        return [...(await satsByMint()).values()].reduce((sum, sats) => sum + sats, 0);
      }),
    withdraw: (id, order) =>
      locked(async () => {
        const unknown = (error: unknown): never => {
          throw new DidactylError("unfinished", safeMessageOf(error));
        };
        const refillOrNot = async (error: unknown): Promise<never> => {
          const paid = await readKey(storage, `result/${id}${REFILL}`, resultSchema).catch(unknown);
          if (!paid || paid.state === "failed" || codeOf(error) === "unfinished") throw error;
          const why = `Your own wallet bought ecash that I could not use yet. ${safeMessageOf(error)}`;
          throw errorQuoting("refill_unused", why, saidIn(error));
        };
        const result = (await journal.resume(id).catch(unknown)) ?? (await takeOut(id, order).catch(refillOrNot));
        if (result.state === "failed")
          await refillOrNot(errorQuoting("mint_refused", String(result.error), result.said));
        const token = await storage.get(WITHDRAWN + id).catch(unknown);
        if (result.state === "pending" || !token) throw new DidactylError("unfinished", "The mint has yet to answer.");
        const { amount, fee } = fees.parse(result);
        return { token, sats: amount, cost: amount + fee };
      }),
    forget: (id) => storage.write({ [WITHDRAWN + id]: undefined }),
    receive: (id, token) => locked(() => take(id, token)),
    invoice: (sats) =>
      locked(async () => {
        await collect(context, {});
        const open = (await openInvoices(context)).find(([, row]) => isPayable(row, sats));
        return (open?.[1] ?? (await invoice(context, { amount: sats }, newId()))).invoice;
      }),
    enableNutzaps: () =>
      locked(async () => {
        const listed = host.store.peek({ kind: KIND.nutzapInfo })?.tags.map(([, url]) => mintUrl(url)) ?? [];
        if (!mints.urls().every((url) => listed.includes(url))) await enable(context);
      }),
    onFunds: (listener) => void journal.onFunds(listener),
  };
}
