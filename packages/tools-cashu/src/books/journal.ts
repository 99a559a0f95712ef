import type { Host } from "@didactyl/nostr";
import { type Changes, DidactylError, type LocalStorage, MINUTE, readKey, readRows, seconds } from "@didactyl/util";
import * as z from "zod";
import type { Issued } from "../mint/outputs.ts";
import { bare, total } from "../mint/proofs.ts";
import { isSilence } from "../mint/request.ts";
import type { Mints } from "../mint/trusted.ts";
import { OPEN } from "../names.ts";
import { troubleOf } from "../trouble.ts";
import { melt, sign } from "./exchange.ts";
import type { Ledger } from "./ledger.ts";
import { paymentLetters, recordLetters } from "./letters.ts";
import { isOutgoing, type Operation, operationSchema, type Result, resultSchema } from "./operation.ts";
import type { Post } from "./post.ts";

const UNSENT = {
  payment: "No relay has taken the payment yet. It is sent again until one does; do not pay again.",
  tokens: "No relay has taken the wallet's new state yet. It is safe in local storage meanwhile.",
};

/** For this long, the same payment again may be a retry by someone who never heard how the first one ended. */
const RETRY_WINDOW = 60 * MINUTE;

/** The write-ahead journal. Its callers take turns. */
export interface Journal {
  open(): Promise<Operation[]>;
  /** Throws if an operation on this subject is unfinished. */
  refuseRepeat(subject: string): Promise<void>;
  /** Whether an operation on this subject has succeeded. */
  hasHad(subject: string): Promise<boolean>;
  /** Whether this was paid lately, with no caller there to hear of it. */
  wasPaidUnheard(subject: string): Promise<boolean>;
  markHeard(subject: string): Promise<void>;
  begin(operation: Omit<Operation, "at">): Promise<Result>;
  /** Takes an operation as far as it will go, or gives its result again. Undefined if it was never begun. */
  resume(id: string): Promise<Result | undefined>;
  resumeAll(): Promise<void>;
}

export function openJournal(host: Host, storage: LocalStorage, mints: Mints, ledger: Ledger, post: Post): Journal {
  const open = async (): Promise<Operation[]> =>
    (await readRows(storage, OPEN.operation, operationSchema)).map(([, row]) => row);
  const save = (operation: Operation): Promise<void> =>
    storage.write({ [OPEN.operation + operation.id]: JSON.stringify(operation) });

  async function close({ id }: Operation, result: Result, changes?: Changes): Promise<Result> {
    await storage.write({ ...changes, [OPEN.operation + id]: undefined, [`result/${id}`]: JSON.stringify(result) });
    return result;
  }

  /** One write ends the operation, updates the ledger and records every event that it owes. */
  async function commit(operation: Operation, { kept, away }: Issued): Promise<Result> {
    const { mint, inputs, amount, stale, subject, purpose } = operation;
    const outgoing = isOutgoing(operation);
    const spent = new Set([...stale, ...inputs.map(({ secret }) => secret)]);
    const rollover = await ledger.rollOver(mint, spent, kept.map(bare));
    const sats = outgoing ? total(inputs) - total(kept) : amount;
    const letters = [
      ...(await paymentLetters(host, operation, away)),
      ...(await recordLetters(host, operation, rollover, sats)),
    ];
    const result = { state: "done", amount, fee: outgoing ? sats - amount : operation.fee, mint } as const;
    const marks = { [`had/${subject}`]: "true", ...(outgoing && { [`unheard/${subject}`]: `${seconds(host.clock)}` }) };
    await close(operation, result, { ...rollover.changes, ...post.rows(letters), ...marks });
    const excess = purpose.type === "melt" ? result.fee - operation.fee - purpose.reserve : 0;
    if (excess > 0)
      host.warn("wallet", `The mint ${mint} kept ${excess} sats of change that it owed. Do not trust it.`);
    return result;
  }

  async function advance(operation: Operation, isNew: boolean): Promise<Result> {
    const { purpose, amount } = operation;
    const pending = (why: string): Result => ({
      state: "pending",
      amount,
      note: `${why} The wallet will finish this by itself. Do not repeat it.`,
    });
    try {
      const mint = mints.at(operation.mint);
      const attempt = { isNew, now: seconds(host.clock) };
      const ending = await (purpose.type === "melt"
        ? melt(mint, operation, purpose, attempt)
        : sign(mint, operation, attempt));
      if ("issued" in ending) return await commit(operation, ending.issued);
      if ("failed" in ending) {
        return await close(operation, { success: false, state: "failed", error: `${ending.failed} No money moved.` });
      }
      if (ending.learned) await save({ ...operation, ...ending.learned });
      return pending(ending.waiting);
    } catch (error) {
      if (isSilence(error)) await save({ ...operation, silentAt: seconds(host.clock) }).catch(() => {});
      return pending(troubleOf(error));
    }
  }

  async function posted(result: Result): Promise<Result> {
    if (result.state !== "done") return result;
    // The money has moved, so trouble from here on must not read as a failed payment.
    const left: string[] = await post.flush().catch(() => ["tokens"]);
    const notes = Object.entries(UNSENT).flatMap(([role, note]) => (left.includes(role) ? [note] : []));
    return notes.length > 0 ? { ...result, note: notes.join(" ") } : result;
  }

  return {
    open,
    hasHad: async (subject) => (await storage.get(`had/${subject}`)) !== undefined,
    async wasPaidUnheard(subject) {
      const at = await readKey(storage, `unheard/${subject}`, z.number());
      return at !== undefined && seconds(host.clock) < at + RETRY_WINDOW;
    },
    // If this write fails, the price is one needless question.
    markHeard: (subject) => storage.write({ [`unheard/${subject}`]: undefined }).catch(() => {}),
    async refuseRepeat(subject) {
      if ((await open()).some((each) => each.subject === subject)) {
        throw new DidactylError("unfinished", "The same thing is already under way, and will finish by itself.");
      }
    },
    async begin(draft) {
      const operation = { ...draft, inputs: draft.inputs.map(bare), at: seconds(host.clock) };
      await save(operation);
      return posted(await advance(operation, true));
    },
    async resume(id) {
      const operation = await readKey(storage, OPEN.operation + id, operationSchema);
      const result = operation ? await advance(operation, false) : await readKey(storage, `result/${id}`, resultSchema);
      return result && posted(result);
    },
    async resumeAll() {
      for (const operation of await open()) {
        const { state, error } = await advance(operation, false);
        if (state === "failed")
          host.warn("wallet", `An unfinished transfer of ${operation.amount} sats failed. ${error}`);
      }
      await post.flush();
    },
  };
}
