// Getting money back from providers: what is left on a key that is no longer used, and tokens that came with an error.
import type { Purse } from "@didactyl/core";
import type { Records } from "@didactyl/nostr";
import { codeOf, DidactylError, messageOf, readRows } from "@didactyl/util";
import * as z from "zod";
import type { Notices } from "../runs/notices.ts";
import type { Uses } from "../services.ts";
import { hashOf } from "../settings/paths.ts";
import { ACCOUNTS, REFUNDS } from "./names.ts";
import type { Account, Routstr } from "./routstr.ts";
import { withSaid } from "./said.ts";

/** A provider could send any number of tokens that can never be redeemed. */
const MAX_WAITING = 50;

const accountSchema = z.looseObject({ base_url: z.string(), api_key: z.string(), retired: z.boolean().optional() });
const recordSchema = z.looseObject({ version: z.literal(1), accounts: z.record(z.string(), accountSchema) });
const refundSchema = z.object({ version: z.literal(1), token: z.string(), host: z.string() });

export interface Refunds {
  /** The keys that can still be used. */
  accounts(): Promise<Account[]>;
  /** Remembers a key, so that it can be emptied after the settings have dropped it. */
  remember(account: Account): Promise<void>;
  /** Stores a token for `collect`. */
  hold(token: string, baseUrl: string): Promise<void>;
  /**
   * Marks the keys that are not in use, so that they are never taken up again. A provider repeats a refund whose answer
   * was lost only while the key stays empty.
   */
  retire(isInUse: (account: Account) => boolean): Promise<void>;
  /** Empties the retired keys that are not in use, and redeems the tokens. Rejects, after trying all, if any is left. */
  collect(isInUse: (account: Account) => boolean): Promise<void>;
}

interface Parts extends Uses<"storage">, Pick<Notices, "notify"> {
  records: Records;
  routstr: Routstr;
  purse(): Promise<Purse>;
}

const idOf = (secret: string): string => hashOf(secret).slice(0, 16);

export function createRefunds({ storage, records, routstr, purse, notify }: Parts): Refunds {
  const record = records.json(ACCOUNTS, recordSchema);
  const accounts = async (): Promise<z.output<typeof accountSchema>[]> =>
    Object.values((await record.peek())?.accounts ?? {});

  async function hold(token: string, baseUrl: string): Promise<void> {
    if ((await storage.list(REFUNDS)).length >= MAX_WAITING)
      throw new DidactylError("too_many_refunds", `${MAX_WAITING} refunds are waiting already.`);
    const row = { version: 1, token, host: new URL(baseUrl).host };
    await storage.write({ [REFUNDS + idOf(token)]: JSON.stringify(row) }, { durable: true });
  }

  async function redeem(id: string, { token, host }: z.output<typeof refundSchema>): Promise<void> {
    const receipt = await (await purse()).receive(`refund ${id}`, token).catch((error) => {
      if (codeOf(error) !== "bad_ecash") throw new Error(`A refund from ${host} is waiting. ${withSaid(error)}`);
    });
    if (receipt?.state === "pending") throw new Error(`A refund from ${host} is waiting for the mint.`);
    const done = { [REFUNDS + id]: undefined };
    if (receipt?.state !== "done") return storage.write(done);
    await notify(`I took ${receipt.sats} sats back from ${host}, into my wallet.`, done);
  }

  /** Without an `account`, the entry is removed. */
  const store = (api_key: string, account?: Account & { retired?: boolean }): Promise<unknown> =>
    record.edit((current) => {
      const { [idOf(api_key)]: known, ...others } = current?.accounts ?? {};
      const entry = account && { [idOf(api_key)]: { ...known, ...account } };
      return { ...current, version: 1, accounts: { ...others, ...entry } };
    });

  return {
    accounts: async () => (await accounts()).filter(({ retired }) => !retired),
    hold,
    async remember(account) {
      if (!(await record.peek())?.accounts[idOf(account.api_key)]) await store(account.api_key, account);
    },
    async retire(isInUse) {
      for (const account of await accounts())
        if (!account.retired && !isInUse(account)) await store(account.api_key, { ...account, retired: true });
    },
    async collect(isInUse) {
      const faults = new Set<string>();
      const note = (error: unknown): unknown => faults.add(messageOf(error));
      const emptied: { api_key: string; token?: string }[] = [];
      async function empty(account: Account): Promise<void> {
        const token = await routstr.refund(account);
        if (token) await hold(token, account.base_url);
        emptied.push({ api_key: account.api_key, token });
      }
      for (const account of await accounts())
        if (account.retired && !isInUse(account)) await empty(account).catch(note);
      for (const [id, row] of await readRows(storage, REFUNDS, refundSchema)) await redeem(id, row).catch(note);
      // A key is dropped last: until then, the provider gives the same token to whichever runtime asks.
      for (const { api_key, token } of emptied)
        if (!token || !(await storage.get(REFUNDS + idOf(token)))) await store(api_key).catch(note);
      if (faults.size > 0) throw new Error(`Some credit could not be taken back yet. ${[...faults].join(" ")}`);
    },
  };
}
