// The record `didactyl/runs` has what an answer on the relays does not show: the runs that have begun to act, and the
// firings that have ended. It is written at each of those, so it is kept short.
import { addressKey, type Failure, meaningOf, type Network, RECORD, type Records, type Written } from "@didactyl/nostr";
import { elapsed, messageOf, pause, union, within } from "@didactyl/util";
import * as z from "zod";
import type { Journal } from "../runs/journal.ts";
import { idsOf } from "../runs/run.ts";
import type { Presence } from "./presence.ts";

const NAME = "didactyl/runs";
const ID_LENGTH = 24;
/** Each list keeps its latest `MIN_ENTRIES`, and up to `MAX_ENTRIES` that are recent or may still be needed. */
const MIN_ENTRIES = 12;
const MAX_ENTRIES = 200;
const RECENT_MS = 20 * 60_000;
const PATIENCE_MS = 5000;
const OUTAGE_PATIENCE_MS = 60_000;
const LONGEST_PATIENCE_MS = 10 * 60_000;
const POLL_MS = 250;

const recordSchema = z.looseObject({
  version: z.literal(1),
  /** The starts of runs' ids. */
  begun: z.array(z.string()),
  done: z.array(z.string()),
  /** For each id in `begun`, the start of its runtime's id. */
  by: z.record(z.string(), z.string()).optional(),
  /** In milliseconds: nothing that fell due before this is still to be fired. */
  firedUntil: z.number().optional(),
});

export interface RunsRecord {
  /** By our copy of the record. */
  progressOf(runId: string): Promise<"done" | "begun" | "begunHere" | undefined>;
  /** Whether no relay has taken our latest version. */
  isUnsent(): boolean;
  firedUntil(): Promise<number | undefined>;
  /** Resolves once a relay has it, or it is no use waiting. */
  addBegun(runIds: string[], signal: AbortSignal, isUrgent: boolean): Promise<void>;
  addDone(runId: string, firedUntil: number): void;
}

export function createRunsRecord(
  { clock, outbox, stopping, warn }: Network,
  records: Records,
  journal: Journal,
  { runtime, knowsOfOthers }: Pick<Presence, "runtime" | "knowsOfOthers">,
): RunsRecord {
  const record = records.json(NAME, recordSchema);
  const key = addressKey({ kind: RECORD, d: NAME });
  const me = runtime.slice(0, 6);
  const short = (id: string): string => id.slice(0, ID_LENGTH);
  const peek = (): ReturnType<typeof record.peek> => record.peek().catch(() => undefined);
  /** When this process first saw each id in the record. */
  let seenAt = new Map<string, number>();

  function trimmed(ids: string[], mayBeNeeded: boolean): string[] {
    const inHand = new Set(journal.runs().flatMap(idsOf).map(short));
    const isRecent = (id: string): boolean => elapsed(clock) - (seenAt.get(id) ?? 0) < RECENT_MS;
    return ids
      .filter((id, index) => mayBeNeeded || index >= ids.length - MIN_ENTRIES || isRecent(id) || inHand.has(id))
      .slice(-MAX_ENTRIES);
  }

  /** Our copy is current while we are the active runtime, so the relays need not be asked first. */
  function add(
    list: "begun" | "done",
    runIds: string[],
    isUrgent: boolean,
    firedUntil?: number,
  ): ReturnType<typeof record.edit> {
    return record.edit(
      (now = { version: 1, begun: [], done: [] }) => {
        const next = { ...now, [list]: union(now[list], runIds.map(short)), firedUntil: firedUntil ?? now.firedUntil };
        seenAt = new Map([...next.begun, ...next.done].map((id) => [id, seenAt.get(id) ?? elapsed(clock)]));
        // A begun run is needed until its answer is out, and an ended firing until `firedUntil` has passed it.
        const isBehind = (next.firedUntil ?? 0) < clock.now() - RECENT_MS;
        const begun = trimmed(next.begun, list === "begun" && outbox.unsent() > 0);
        const mine = list === "begun" ? runIds.map((id): [string, string] => [short(id), me]) : [];
        const authors = [...Object.entries(now.by ?? {}), ...mine];
        const by = Object.fromEntries(authors.filter(([id]) => begun.includes(id)));
        return { ...next, begun, by, done: trimmed(next.done, isBehind) };
      },
      { fresh: true, background: list === "done", priority: isUrgent ? "urgent" : "answer" },
    );
  }

  /** How long an effect waits for a record that met this failure. It matters most if another runtime may take over. */
  function patienceAfter({ reason, temporary }: Pick<Failure, "reason" | "temporary">): number {
    const meaning = meaningOf(reason);
    if (meaning === "rate" || (knowsOfOthers() && (meaning === "date" || meaning === "banned")))
      return LONGEST_PATIENCE_MS;
    return !temporary ? 0 : knowsOfOthers() ? OUTAGE_PATIENCE_MS : PATIENCE_MS;
  }

  const report = (error: unknown): undefined => void (stopping.aborted || warn("handover", messageOf(error)));

  return {
    isUnsent: () => outbox.isUnsent(key),
    firedUntil: async () => (await peek())?.firedUntil,
    async progressOf(runId) {
      const [now, id] = [await peek(), short(runId)];
      if (now?.done.includes(id)) return "done";
      if (!now?.begun.includes(id)) return undefined;
      // The first release did not say whose mark it is.
      return (now.by?.[id] ? now.by[id] === me : journal.get(runId)?.begun) ? "begunHere" : "begun";
    },
    async addBegun(runIds, signal, isUrgent) {
      const began = elapsed(clock);
      const tryAdding = (): Promise<Written | "failed" | undefined> =>
        within(clock, PATIENCE_MS, add("begun", runIds, isUrgent)).catch((error) => report(error) ?? "failed");
      let written = await tryAdding();
      while (
        written === "failed" &&
        knowsOfOthers() &&
        elapsed(clock) - began < OUTAGE_PATIENCE_MS &&
        !signal.aborted
      ) {
        await pause(clock, PATIENCE_MS, signal);
        written = await tryAdding();
      }
      // A run that is resumed finds its mark in our copy, and does not learn what holds that up.
      const isResumed = typeof written === "object" && !written.changed;
      const failures = typeof written === "object" ? written.failed : [{ reason: "", temporary: true }];
      const patienceMs =
        isResumed && knowsOfOthers() ? LONGEST_PATIENCE_MS : Math.max(0, ...failures.map(patienceAfter));
      while (outbox.isUnsent(key) && elapsed(clock) - began < patienceMs && !signal.aborted)
        await pause(clock, POLL_MS, signal);
    },
    addDone: (runId, firedUntil) => void add("done", [runId], false, firedUntil).catch(report),
  };
}
