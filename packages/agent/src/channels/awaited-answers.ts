import { createPartJoiner, type DirectMessage, tagValues } from "@didactyl/nostr";
import { abortable, type Changes, createListeners, readRows } from "@didactyl/util";
import * as z from "zod";
import type { Uses } from "../services.ts";

/** How far the other agent's clock may lag ours. */
const CLOCK_LAG_SECONDS = 60;
/** An answer that came while we were down is kept this long for the run that asked. */
const KEPT_MS = 24 * 3_600_000;

const rowSchema = z.object({
  from: z.string(),
  askedAt: z.number(),
  deadline: z.number(),
  answer: z.string().optional(),
});
type Row = z.output<typeof rowSchema>;

/** The answers that other agents owe to `agent_ask`. They outlive a restart. */
export interface AwaitedAnswers {
  senders(): string[];
  onNewSender(listener: () => void): void;
  /** Resolves once the answer to this message can no longer be missed. */
  expect(id: string, from: string, deadline: number): Promise<void>;
  answerTo(id: string, signal: AbortSignal): Promise<string>;
  forget(id: string): Promise<void>;
  /** If the message is an awaited answer, records it together with `changes` and gives true. */
  take(message: DirectMessage, changes: Changes): Promise<boolean>;
}

export async function openAwaitedAnswers({ storage, clock }: Uses<"storage" | "clock">): Promise<AwaitedAnswers> {
  const rows = new Map(await readRows(storage, "awaited/", rowSchema));
  const waiters = new Map<string, (answer: string) => void>();
  const newSender = createListeners();
  const join = createPartJoiner();
  const save = (id: string, row: Row | undefined, changes?: Changes): Promise<void> =>
    storage.write({ ...changes, [`awaited/${id}`]: JSON.stringify(row) });

  async function forget(id: string): Promise<void> {
    rows.delete(id);
    waiters.delete(id);
    await save(id, undefined);
  }
  async function forgetOld(): Promise<void> {
    // One that a run waits for only looks old because the clock was set forward.
    for (const [id, { askedAt }] of [...rows])
      if (askedAt < clock.now() - KEPT_MS && !waiters.has(id)) await forget(id);
  }
  await forgetOld();

  /** An agent that does not tag its answers is taken to answer in order. A question of its own is no answer. */
  function questionOf(message: DirectMessage): [string, Row] | undefined {
    const open = [...rows].filter(([, { from, answer }]) => from === message.from && answer === undefined);
    const named = tagValues(message, "e");
    if (named.length > 0) return open.find(([id]) => named.includes(id));
    if (message.tags.some(([name]) => name === "hops" || name === "automatic")) return undefined;
    // A stopped run leaves its question behind, which must not swallow a later message.
    return open.find(
      ([, { askedAt, deadline }]) =>
        message.createdAt >= askedAt / 1000 - CLOCK_LAG_SECONDS &&
        message.createdAt <= deadline / 1000 + CLOCK_LAG_SECONDS,
    );
  }

  return {
    forget,
    onNewSender: newSender.add,
    senders: () => [...new Set([...rows.values()].map(({ from }) => from))],
    async expect(id, from, deadline) {
      if (rows.has(id)) return;
      rows.set(id, { from, askedAt: clock.now(), deadline });
      await save(id, rows.get(id));
      await forgetOld();
      newSender.emit();
    },
    async answerTo(id, signal) {
      return rows.get(id)?.answer ?? abortable(new Promise<string>((resolve) => waiters.set(id, resolve)), signal);
    },
    async take(message, changes) {
      const [id, row] = questionOf(message) ?? [];
      if (!id || !row) return false;
      const answer = join(message)?.text;
      if (answer === undefined) return true;
      await save(id, { ...row, answer }, changes);
      row.answer = answer;
      waiters.get(id)?.(answer);
      return true;
    },
  };
}
