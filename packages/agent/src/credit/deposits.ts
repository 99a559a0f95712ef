// Buying credit. A deposit is stored before any ecash moves, and stays until its token is either the provider's or back
// in the wallet. The mint lets only one of the two redeem it, so trying to take it back settles any doubt.
import type { Purse } from "@didactyl/core";
import { codeOf, DidactylError, MINUTE, readKey, seconds } from "@didactyl/util";
import { bytesToHex, randomBytes } from "@noble/hashes/utils.js";
import * as z from "zod";
import type { Budget } from "../models/budget.ts";
import type { Uses } from "../services.ts";
import { DEPOSIT } from "./names.ts";
import { type Account, keyBoughtWith, type Routstr } from "./routstr.ts";

/** For so long a silent provider is offered the same token again. */
const PATIENCE = 10 * MINUTE;

const depositSchema = z.object({
  version: z.literal(1),
  id: z.string(),
  at: z.number(),
  base_url: z.string(),
  /** The key to top up. Without one, the token buys a new key. */
  api_key: z.string().optional(),
  least: z.number(),
  most: z.number(),
  mints: z.array(z.string()),
});
type Deposit = z.output<typeof depositSchema>;

/** Calls must not overlap. */
export interface Deposits {
  /** Rejects unless the provider has the sats. */
  make(order: Omit<Deposit, "version" | "id" | "at">): Promise<void>;
  /** Ends a deposit that was interrupted. True if there was one. Rejects while it cannot be ended. */
  finish(isWanted: (baseUrl: string) => boolean): Promise<boolean>;
}

interface Parts extends Uses<"storage" | "clock"> {
  routstr: Routstr;
  purse(): Promise<Purse>;
  budget: Pick<Budget, "spendOnThinking">;
  /** Stores a key where a restore finds it. */
  keep(account: Account): Promise<void>;
}

export function createDeposits({ storage, clock, routstr, purse, budget, keep }: Parts): Deposits {
  async function close({ id }: Deposit, sats: number): Promise<void> {
    await budget.spendOnThinking(id, sats, { [DEPOSIT]: undefined });
    await (await purse()).forget(id);
  }

  async function deliver({ base_url, api_key }: Deposit, token: string): Promise<void> {
    if (api_key) await routstr.topUp({ base_url, api_key }, token);
    else await keep({ base_url, api_key: await routstr.create(base_url, token) });
  }

  /** Gives the provider's refusal, if the token came back for that. */
  async function carryOut(deposit: Deposit, isWanted: boolean): Promise<unknown> {
    const { id, at, api_key, ...order } = deposit;
    const { token, cost } = await (await purse()).withdraw(id, order).catch(async (error) => {
      // Counted, or a mint that gives nothing for it could have the owner's wallet pay without end.
      if (codeOf(error) === "refill_unused") await close(deposit, order.most);
      else if (codeOf(error) !== "unfinished") await storage.write({ [DEPOSIT]: undefined }, { durable: true });
      throw error;
    });
    let refusal: unknown;
    try {
      if (isWanted) return await deliver(deposit, token).then(() => close(deposit, cost));
    } catch (error) {
      const isGivenUp = codeOf(error) === "provider_silent" && Math.abs(seconds(clock) - at) > PATIENCE;
      if (codeOf(error) !== "provider_refused" && !isGivenUp) throw error;
      refusal = error;
    }
    const receipt = await (await purse()).receive(`${id} back`, token);
    if (receipt.state === "pending") throw new DidactylError("unfinished", "The mint has yet to give a token back.");
    if (receipt.state === "done") return close(deposit, cost - receipt.sats).then(() => refusal);
    // The provider has it, so only its answer was lost. A new key is worth waiting for.
    if (!api_key)
      await deliver(deposit, token).catch(async (error) => {
        if (codeOf(error) === "provider_refused") return;
        if (isWanted) throw error;
        // Another provider must not wait for this one. With the key, the sats can be asked back later.
        await keep({ base_url: order.base_url, api_key: keyBoughtWith(token) });
      });
    return close(deposit, cost);
  }

  return {
    async make(order) {
      const deposit: Deposit = { ...order, version: 1, id: bytesToHex(randomBytes(8)), at: seconds(clock) };
      await storage.write({ [DEPOSIT]: JSON.stringify(deposit) }, { durable: true });
      const refusal = await carryOut(deposit, true);
      if (refusal) throw refusal;
    },
    async finish(isWanted) {
      const deposit = await readKey(storage, DEPOSIT, depositSchema);
      if (!deposit) return false;
      await carryOut(deposit, isWanted(deposit.base_url)).catch((error) => {
        if (!["no_funds", "over_limit"].includes(codeOf(error) ?? "")) throw error;
      });
      return true;
    },
  };
}
