// Payments from the owner's own wallet. Each is stored before it is asked for. Silence is not failure, and neither is
// every error: until the wallet says what became of it (`lookup_invoice`), a payment stays open and is not begun again.
//
// Rows: `nwc/<id>` while it is open. `result/<id>` and `had/<subject>` are as in state/journal.ts.
import type { Host } from "@didactyl/nostr";
import { DidactylError, HOUR, type LocalStorage, MINUTE, readKey, readRows, seconds } from "@didactyl/util";
import { sha256 } from "@noble/hashes/sha2.js";
import { bytesToHex, hexToBytes } from "@noble/hashes/utils.js";
import * as z from "zod";
import { MELT_PREFIX, PENDING } from "../constants.ts";
import { safeMessageOf, saidIn } from "../messages.ts";
import type { Invoice } from "../mint/invoice.ts";
import { type Result, resultSchema } from "../state/operation.ts";
import { parseWalletLink, REQUEST_LIFE, refusalCodeOf, type WalletConnection, withConnection } from "./client.ts";

const PAYMENT_MS = 60_000;
const MAX_SENDS = 3;
/** By then no copy of a request can be acted on, even if the wallet's clock is some minutes slow. */
const DEAD_AFTER = REQUEST_LIFE + 10 * MINUTE;
/** These come before a wallet tries anything. Any other may follow a timeout, with the payment still on its way. */
const NOT_TRIED = [
  ...["INSUFFICIENT_BALANCE", "QUOTA_EXCEEDED", "RATE_LIMITED"],
  ...["RESTRICTED", "UNAUTHORIZED", "NOT_IMPLEMENTED", "UNSUPPORTED_ENCRYPTION"],
];
/** NIP-47 lets any error stand for a timeout, and some wallets look up only what they receive. */
const MAY_GO_ON = /timed?[ _-]?out|deadline|pending|in.(flight|progress|transition)|already/i;
const NO_LOOK_UP = ["RESTRICTED", "NOT_IMPLEMENTED"];

const rowSchema = z.object({
  /** The wallet service that was asked. No other is asked about it. */
  wallet: z.string(),
  invoice: z.string(),
  hash: z.string(),
  amount: z.number(),
  at: z.number(),
  sentAt: z.number(),
  sends: z.number(),
  /** The wallet has answered a request to pay it, so it did get one. */
  wasHeard: z.boolean().optional(),
  checkedAt: z.number().optional(),
  why: z.string().optional(),
});
type Row = z.output<typeof rowSchema>;

const millisats = z.number().nullish().catch(undefined);
const paidSchema = z.object({ preimage: z.string().nullish(), fees_paid: millisats });
export const transactionSchema = z.object({
  state: z.string().toLowerCase().nullish(),
  settled_at: z.number().nullish().catch(undefined),
  preimage: z
    .string()
    .regex(/^[\da-f]{64}$/i)
    .nullish()
    .catch(undefined),
  fees_paid: millisats,
});
export const isSettled = ({ state, settled_at }: z.output<typeof transactionSchema>): boolean =>
  state ? state === "settled" : Boolean(settled_at);

/** Calls must not overlap. The wallet's lock sees to that. */
export interface ConnectedPayments {
  begin(id: string, invoice: Invoice, signal?: AbortSignal): Promise<Result>;
  /** Finds out how a payment stands, or gives its result again. Undefined if it was never begun. */
  resume(id: string): Promise<Result | undefined>;
  /** Asks about the open payments, each more seldom as it ages. */
  resumeDue(): Promise<void>;
  open(): Promise<Row[]>;
}

const done = ({ amount }: Row, { fees_paid }: { fees_paid?: number | null }): Result => ({
  state: "done",
  amount,
  ...(typeof fees_paid === "number" && { fee: Math.ceil(Math.abs(fees_paid) / 1000) }),
  from: "the admin's wallet",
});
/** It is closed, as asking again would tell no more. */
const unknown = ({ amount }: Row): Result => ({
  state: "pending",
  amount,
  note: "The admin's wallet does not tell me whether it was paid. Only the admin can look. Do not repeat it.",
});
const failed = (why: string, said?: string): Result => ({
  success: false,
  state: "failed",
  error: `${why} No money moved.`,
  said,
});

export function createConnectedPayments(host: Host, storage: LocalStorage): ConnectedPayments {
  const save = (id: string, row: Row): Promise<void> => storage.write({ [PENDING.nwc + id]: JSON.stringify(row) });

  /** A text is the reason why it stays open. */
  async function record(id: string, row: Row, outcome: Result | string): Promise<Result> {
    if (typeof outcome === "string") {
      await save(id, { ...row, why: outcome, checkedAt: seconds(host.clock) });
      return { state: "pending", amount: row.amount, note: `${outcome} I will keep asking. Do not repeat it.` };
    }
    const had = outcome.state !== "failed" && { [`had/${MELT_PREFIX}${row.hash}`]: "true" };
    await storage.write({ [PENDING.nwc + id]: undefined, [`result/${id}`]: JSON.stringify(outcome), ...had });
    return outcome;
  }

  /** Undefined if the wallet has never heard of it. */
  async function lookUp({ request }: WalletConnection, row: Row): Promise<Result | string | undefined> {
    try {
      const found = await request("lookup_invoice", { payment_hash: row.hash }, transactionSchema);
      const isProved = found.preimage && bytesToHex(sha256(hexToBytes(found.preimage))) === row.hash;
      // LNbits gives no state, and dates a failed payment as settled too.
      if (isSettled(found)) return found.state || isProved ? done(row, found) : unknown(row);
      if (found.state === "failed" || found.state === "expired") return failed("The Lightning payment failed.");
      return "The admin's wallet is still sending it.";
    } catch (error) {
      // LNbits says this with the code INTERNAL.
      if (refusalCodeOf(error) === "NOT_FOUND" || /^payment not found/i.test(saidIn(error) ?? "")) return undefined;
      return NO_LOOK_UP.includes(refusalCodeOf(error) ?? "") ? unknown(row) : safeMessageOf(error);
    }
  }

  /** Notes in `row` whether the wallet answered. */
  async function send(connection: WalletConnection, row: Row): Promise<Result | string> {
    try {
      return done(row, await connection.request("pay_invoice", { invoice: row.invoice }, paidSchema, PAYMENT_MS));
    } catch (error) {
      const code = refusalCodeOf(error);
      const refused = failed(safeMessageOf(error), saidIn(error));
      // A refusal of a repeat says nothing of the first request.
      const isOnlyRequest = code !== undefined && row.sends === 1;
      if (isOnlyRequest && NOT_TRIED.includes(code)) return refused;
      row.wasHeard ||= code !== undefined;
      const isFinal = isOnlyRequest && !MAY_GO_ON.test(saidIn(error) ?? "");
      const found = await lookUp(connection, row);
      if (found === undefined) return isFinal ? refused : safeMessageOf(error);
      if (typeof found === "string" || found.state === "done") return found;
      const isConfirmed = found.state === "failed" ? code !== undefined : isFinal && code === "PAYMENT_FAILED";
      return isConfirmed ? refused : found;
    }
  }

  async function follow(id: string, stored: Row): Promise<Result> {
    let row = stored;
    async function ask(connection: WalletConnection): Promise<Result | string> {
      const found = await lookUp(connection, row);
      const now = seconds(host.clock);
      if (found !== undefined) return found;
      if (now > row.sentAt + DEAD_AFTER)
        return row.wasHeard ? unknown(row) : failed("The admin's wallet never got the request.");
      if (row.sends >= MAX_SENDS || now > row.at + DEAD_AFTER) return "The admin's wallet shows no sign of it yet.";
      // Lightning settles an invoice only once, so a late first request and this one cannot both pay.
      row = { ...row, sentAt: now, sends: row.sends + 1 };
      await save(id, row);
      return send(connection, row);
    }
    const text = host.walletConnect?.();
    const link = text ? parseWalletLink(text) : undefined;
    const outcome =
      link?.pubkey === row.wallet
        ? await withConnection(host, link, ask).catch(safeMessageOf)
        : "The wallet that it was sent to is no longer in wallet.nwc.";
    return record(id, row, outcome);
  }

  return {
    open: async () => (await readRows(storage, PENDING.nwc, rowSchema)).map(([, row]) => row),
    async begin(id, { text: invoice, hash, sats: amount }, signal) {
      const text = host.walletConnect?.();
      if (!text) throw new DidactylError("no_wallet", "Nothing was paid: wallet.nwc is no longer set.");
      const link = parseWalletLink(text);
      return withConnection(host, link, async (connection) => {
        const at = seconds(host.clock);
        const row = { wallet: link.pubkey, invoice, hash, amount, at, sentAt: at, sends: 1 };
        signal?.throwIfAborted();
        await save(id, row);
        const outcome = await send(connection, row);
        // The money may have moved, so a full disk must not look like a failed payment.
        return record(id, row, outcome).catch((error): Result => {
          const note = `${safeMessageOf(error)} Do not repeat it.`;
          return typeof outcome === "string" ? { state: "pending", amount, note } : outcome;
        });
      });
    },
    async resume(id) {
      const row = await readKey(storage, PENDING.nwc + id, rowSchema);
      return row ? follow(id, row) : readKey(storage, `result/${id}`, resultSchema);
    },
    async resumeDue() {
      for (const [id, row] of await readRows(storage, PENDING.nwc, rowSchema)) {
        const { at, checkedAt = at } = row;
        if (Math.abs(seconds(host.clock) - checkedAt) < Math.min(HOUR, (checkedAt - at) / 2)) continue;
        const { state, error } = await follow(id, row);
        const what = `An unfinished payment of ${row.amount} sats`;
        if (state === "failed") host.warn("wallet", `${what} failed. ${error}`);
        else if (state === "pending" && !(await storage.get(PENDING.nwc + id)))
          host.warn("wallet", `${what} may or may not have been made. Look in your own wallet.`);
      }
    },
  };
}
