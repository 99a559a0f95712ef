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

/** A provider could send any number of tokens that can never be redeemed. */
const MAX_WAITING = 50;

const accountSchema = z.looseObject({ base_url: z.string(), api_key: z.string() });
const recordSchema = z.looseObject({ version: z.literal(1), accounts: z.record(z.string(), accountSchema) });
const refundSchema = z.object({ version: z.literal(1), token: z.string(), host: z.string() });

export interface Refunds {
  accounts(): Promise<Account[]>;
  /** Remembers a key, so that it can be emptied after the settings have dropped it. */
  remember(account: Account): Promise<void>;
  /** Stores a token for `collect`. */
  hold(token: string, baseUrl: string): Promise<void>;
  /** Empties the keys that are not in use, and redeems the tokens. Rejects, after trying all, if any is left. */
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
  const accounts = async (): Promise<Account[]> => Object.values((await record.peek())?.accounts ?? {});

  async function hold(token: string, baseUrl: string): Promise<void> {
    if ((await storage.list(REFUNDS)).length >= MAX_WAITING)
      throw new DidactylError("too_many_refunds", `${MAX_WAITING} refunds are waiting already.`);
    const row = { version: 1, token, host: new URL(baseUrl).host };
    await storage.write({ [REFUNDS + idOf(token)]: JSON.stringify(row) }, { durable: true });
  }

  async function redeem(id: string, { token, host }: z.output<typeof refundSchema>): Promise<void> {
    const receipt = await (await purse()).receive(`refund ${id}`, token).catch((error) => {
      if (codeOf(error) !== "bad_ecash") throw new Error(`A refund from ${host} is waiting. ${messageOf(error)}`);
    });
    if (receipt?.state === "pending") throw new Error(`A refund from ${host} is waiting for the mint.`);
    const done = { [REFUNDS + id]: undefined };
    if (receipt?.state !== "done") return storage.write(done);
    await notify(`I took ${receipt.sats} sats back from ${host}, into my wallet.`, done);
  }

  /** The key is dropped last: until then, the provider gives the same token to whichever runtime asks. */
  async function empty(account: Account): Promise<void> {
    const token = await routstr.refund(account);
    if (token) {
      await hold(token, account.base_url);
      await redeem(idOf(token), { version: 1, token, host: new URL(account.base_url).host });
    }
    await record.edit((current) => {
      const { [idOf(account.api_key)]: _, ...others } = current?.accounts ?? {};
      return { ...current, version: 1, accounts: others };
    });
  }

  return {
    accounts,
    hold,
    async remember(account) {
      const id = idOf(account.api_key);
      if ((await record.peek())?.accounts[id]) return;
      await record.edit((current) => ({
        ...current,
        version: 1,
        accounts: { ...current?.accounts, [id]: { ...account } },
      }));
    },
    async collect(isInUse) {
      const faults = new Set<string>();
      const note = (error: unknown): unknown => faults.add(messageOf(error));
      for (const [id, row] of await readRows(storage, REFUNDS, refundSchema)) await redeem(id, row).catch(note);
      for (const account of await accounts()) if (!isInUse(account)) await empty(account).catch(note);
      if (faults.size > 0) throw new Error(`Some credit could not be taken back yet. ${[...faults].join(" ")}`);
    },
  };
}
