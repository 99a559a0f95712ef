import {
  backoff,
  type Changes,
  type Clock,
  DidactylError,
  type LocalStorage,
  pause,
  readKey,
  readRows,
  type WriteOptions,
} from "@didactyl/util";
import * as z from "zod";
import { type Run, runSchema } from "./schema.ts";

/** Of the storage as a whole. A run's row has a version of its own. */
const FORMAT = 1;
const LONGEST_RETRY_MS = 5000;

export type NewRun = Omit<Run, "version" | "state" | "position" | "steps">;

/** The unfinished runs. Methods that give changes leave the write to the caller, who can join it with others. */
export interface Journal {
  /** Oldest first. */
  runs(): Run[];
  get(id: string): Run | undefined;
  /** A queued run, or with an `end` a finishing one. It is not in the journal until `save` or `add`. */
  create(run: NewRun): Run;
  row(run: Run): Changes;
  /** Writes the run, with `changes` in the same atomic write, and only then lists it. */
  save(run: Run, changes?: Changes): Promise<void>;
  /** Saves a run that is under way. While storage fails it waits, since the run can neither go on nor be ended. */
  saveStep(run: Run, signal: AbortSignal, options?: WriteOptions & { changes?: Changes }): Promise<void>;
  /** Lists a run whose row the caller has written. */
  add(run: Run): void;
  /** The change that deletes a run's row. Call `forget` once it is written. */
  removal(run: Run): Changes;
  forget(run: Run): void;
}

/** Call before anything else reads the storage. */
export async function checkFormat(storage: LocalStorage): Promise<void> {
  const format = await readKey(storage, "meta/format", z.int());
  if (format === undefined) await storage.write({ "meta/format": String(FORMAT) });
  else if (format > FORMAT) {
    const message = `The journal has format ${format}, from a newer Didactyl. Update to open it. Nothing was changed.`;
    throw new DidactylError("newer_storage", message);
  }
}

export async function openJournal(storage: LocalStorage, clock: Clock): Promise<Journal> {
  const stored = (await readRows(storage, "run/", runSchema)).map(([, run]): Run => run);
  const runs = new Map(stored.sort((a, b) => a.position - b.position).map((run) => [run.id, run]));
  let position = stored.at(-1)?.position ?? 0;
  const row = (run: Run): Changes => ({ [`run/${run.id}`]: JSON.stringify(run) });
  return {
    row,
    // A run that carries on another takes its position.
    runs: () => [...runs.values()].sort((a, b) => a.position - b.position),
    get: (id) => runs.get(id),
    create: (run) => ({
      ...run,
      own: run.labels,
      sawPrivate: run.labels.includes("private"),
      version: 2,
      at: clock.now(),
      state: run.end ? "finishing" : "queued",
      steps: [],
      position: ++position,
    }),
    async save(run, changes) {
      await storage.write({ ...changes, ...row(run) });
      runs.set(run.id, run);
    },
    async saveStep(run, signal, { changes, durable } = {}) {
      for (let failures = 0; ; failures++) {
        try {
          return await storage.write({ ...changes, ...row(run) }, { durable });
        } catch {
          await pause(clock, backoff(failures, LONGEST_RETRY_MS), signal);
          signal.throwIfAborted();
        }
      }
    },
    add: (run) => void runs.set(run.id, run),
    removal: ({ id }) => ({ [`run/${id}`]: undefined }),
    forget: ({ id }) => void runs.delete(id),
  };
}
