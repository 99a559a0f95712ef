// The write-ahead journal, which lets the process die at any moment without losing money or paying twice.
//
// 1. `begin` stores the operation, with its inputs and its outputs' secrets, before the mint hears of it.
// 2. The request goes to the mint (settle.ts). If the outcome is unknown, the operation stays to be resumed.
// 3. One atomic write removes the operation, stores its result, replaces the spent proofs with the new ones
//    (token-store.ts), and queues the signed events that must go out (events.ts).
// 4. The queued events are sent to relays (unsent.ts).
//
// Rows: `operation/<id>` while it is unfinished and `result/<id>` afterwards; `had/<subject>` once it has succeeded;
// `unheard/<subject>` from when a payment succeeds until its caller has been told.

import type { Host } from "@didactyl/nostr";
import {
  type Changes,
  createListeners,
  DidactylError,
  type Listeners,
  type LocalStorage,
  MINUTE,
  readKey,
  readRows,
  seconds,
} from "@didactyl/util";
import * as z from "zod";
import { PENDING, WITHDRAWN } from "../constants.ts";
import { safeMessageOf, saidIn } from "../messages.ts";
import type { Issued } from "../mint/outputs.ts";
import { total, withoutDleq } from "../mint/proofs.ts";
import { isUnanswered } from "../mint/request.ts";
import type { Mints } from "../mint/trusted.ts";
import { paymentEvents, stateEvents, tokenOf } from "./events.ts";
import { isOutgoing, type Operation, operationSchema, type Result, resultSchema } from "./operation.ts";
import { melt, swapOrMint } from "./settle.ts";
import type { TokenStore } from "./token-store.ts";
import { createUnsentQueue } from "./unsent.ts";

const UNSENT_NOTES = {
  payment: "No relay has taken the payment yet. It is sent again until one does; do not pay again.",
  tokens: "No relay has taken the wallet's new state yet. It is safe in local storage meanwhile.",
};

/**
 * For this many seconds, the same payment again may be a retry by a caller who never learned that the first succeeded.
 */
const RETRY_WINDOW = 60 * MINUTE;

/** Calls must not overlap. The wallet's lock sees to that. */
export interface Journal {
  unfinished(): Promise<Operation[]>;
  /** Throws if an operation on this subject is unfinished. */
  refuseRepeat(subject: string): Promise<void>;
  /** Whether an operation on this subject has succeeded. */
  hasSucceeded(subject: string): Promise<boolean>;
  /** Whether this was paid within `RETRY_WINDOW`, and no caller was told of it. */
  wasPaidUnreported(subject: string): Promise<boolean>;
  /** Notes that the caller was told that this payment succeeded. */
  markReported(subject: string): Promise<void>;
  /** Stores a new operation, and takes it as far as it will go. */
  begin(operation: Omit<Operation, "at">): Promise<Result>;
  /** Takes an operation as far as it will go, or gives its result again. Undefined if it was never begun. */
  resume(id: string): Promise<Result | undefined>;
  resumeAll(): Promise<void>;
  /** Hears of sats that arrive by invoice or by nutzap. */
  onFunds: Listeners<[number]>["add"];
}

export function createJournal(host: Host, storage: LocalStorage, mints: Mints, tokenStore: TokenStore): Journal {
  const unsent = createUnsentQueue(host, storage);
  const funds = createListeners<[number]>();
  const unfinished = async (): Promise<Operation[]> =>
    (await readRows(storage, PENDING.operation, operationSchema)).map(([, row]) => row);
  const save = (operation: Operation): Promise<void> =>
    storage.write({ [PENDING.operation + operation.id]: JSON.stringify(operation) });

  async function close({ id }: Operation, result: Result, changes?: Changes): Promise<Result> {
    await storage.write({ ...changes, [PENDING.operation + id]: undefined, [`result/${id}`]: JSON.stringify(result) });
    return result;
  }

  /** Ends a successful operation. One write removes it, updates our proofs and queues every event that must be sent. */
  async function commit(operation: Operation, { kept, away }: Issued): Promise<Result> {
    const { mint, inputs, amount, stale, subject, purpose } = operation;
    const outgoing = isOutgoing(operation);
    const spent = new Set([...stale, ...inputs.map(({ secret }) => secret)]);
    const rollover = await tokenStore.rollOver(mint, spent, kept.map(withoutDleq));
    const sats = outgoing ? total(inputs) - total(kept) : amount;
    const messages = [
      ...(await paymentEvents(host, operation, away)),
      ...(await stateEvents(host, operation, rollover, sats)),
    ];
    const fee = outgoing ? sats - amount : operation.fee;
    const result = { state: "done", amount, fee: fee + (operation.splitFee ?? 0), mint } as const;
    const flags: Changes = { [`had/${subject}`]: "true" };
    if (purpose.type === "withdrawal") flags[WITHDRAWN + operation.id] = tokenOf(mint, away);
    else if (outgoing && purpose.type !== "split") flags[`unheard/${subject}`] = `${seconds(host.clock)}`;
    await close(operation, result, { ...rollover.changes, ...unsent.rows(messages), ...flags });
    if (purpose.type === "top_up" || (purpose.type === "receive" && purpose.nutzap)) funds.emit(amount);
    const excess = purpose.type === "melt" ? fee - operation.fee - purpose.reserve : 0;
    if (excess > 0)
      host.warn("wallet", `The mint ${mint} kept ${excess} sats of change that it owed. Do not trust it.`);
    return result;
  }

  /** Makes one attempt at the mint. An error leaves the operation pending, because the money may have moved. */
  async function advance(operation: Operation, isNew: boolean): Promise<Result> {
    const { purpose, amount } = operation;
    async function pending(why: string, said?: string, learned?: Partial<Operation>): Promise<Result> {
      const updated = { ...operation, ...learned, why, said };
      if (JSON.stringify(updated) !== JSON.stringify(operation)) await save(updated).catch(() => {});
      return {
        state: "pending",
        amount,
        note: `${why} The wallet will finish this by itself. Do not repeat it.`,
        said,
      };
    }
    try {
      const mint = mints.at(operation.mint);
      const attempt = { isNew, now: seconds(host.clock) };
      const outcome = await (purpose.type === "melt"
        ? melt(mint, operation, purpose, attempt)
        : swapOrMint(mint, operation, attempt));
      if ("issued" in outcome) return await commit(operation, outcome.issued);
      if ("failed" in outcome) {
        const { failed, ...rest } = outcome;
        return await close(operation, { success: false, state: "failed", error: `${failed} No money moved.`, ...rest });
      }
      return await pending(outcome.waiting, outcome.said, outcome.learned);
    } catch (error) {
      return pending(safeMessageOf(error), saidIn(error), isUnanswered(error) ? { silentAt: seconds(host.clock) } : {});
    }
  }

  /** Sends the queued events after a success, and adds a note to the result about any that no relay took. */
  async function publish(result: Result): Promise<Result> {
    if (result.state !== "done") return result;
    // The money has moved, so an error from here on must not look like a failed payment.
    const left: string[] = await unsent.flush().catch(() => ["tokens"]);
    const notes = Object.entries(UNSENT_NOTES).flatMap(([role, note]) => (left.includes(role) ? [note] : []));
    return notes.length > 0 ? { ...result, note: notes.join(" ") } : result;
  }

  return {
    unfinished,
    onFunds: funds.add,
    hasSucceeded: async (subject) => (await storage.get(`had/${subject}`)) !== undefined,
    async wasPaidUnreported(subject) {
      const at = await readKey(storage, `unheard/${subject}`, z.number());
      return at !== undefined && seconds(host.clock) < at + RETRY_WINDOW;
    },
    // If this write fails, the worst result is that the admin is asked once without need.
    markReported: (subject) => storage.write({ [`unheard/${subject}`]: undefined }).catch(() => {}),
    async refuseRepeat(subject) {
      if ((await unfinished()).some((each) => each.subject === subject)) {
        throw new DidactylError("unfinished", "The same thing is already under way, and will finish by itself.");
      }
    },
    async begin(draft) {
      const operation = { ...draft, inputs: draft.inputs.map(withoutDleq), at: seconds(host.clock) };
      await save(operation);
      return publish(await advance(operation, true));
    },
    async resume(id) {
      const operation = await readKey(storage, PENDING.operation + id, operationSchema);
      const result = operation ? await advance(operation, false) : await readKey(storage, `result/${id}`, resultSchema);
      return result && publish(result);
    },
    async resumeAll() {
      for (const operation of await unfinished()) {
        const { state, error } = await advance(operation, false);
        if (state === "failed")
          host.warn("wallet", `An unfinished transfer of ${operation.amount} sats failed. ${error}`);
      }
      await unsent.flush();
    },
  };
}
