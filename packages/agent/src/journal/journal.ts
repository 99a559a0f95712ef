import { type Changes, DidactylError, type LocalStorage, readKey, readRows } from "@didactyl/util";
import * as z from "zod";
import { type Run, runSchema } from "./run.ts";

const FORMAT = 1;

export type NewRun = Omit<Run, "position" | "labels" | "steps"> & Partial<Pick<Run, "labels">>;

/** The unfinished runs. Methods that give changes leave the write to the caller, who can join it with others. */
export interface Journal {
  /** Oldest first. */
  runs(): Run[];
  get(id: string): Run | undefined;
  create(run: NewRun): Run;
  row(run: Run): Changes;
  /** Writes the runs, with `changes` in the same atomic write, and only then counts them in. */
  save(runs: Run[], changes?: Changes): Promise<void>;
  /** Counts in a run whose row the caller has written. */
  add(run: Run): void;
  /** The change that ends a run. Call `forget` once it is written. */
  ending(run: Run): Changes;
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

export async function openJournal(storage: LocalStorage): Promise<Journal> {
  const stored = (await readRows(storage, "run/", runSchema)).map(([, run]) => run);
  const runs = new Map(stored.sort((a, b) => a.position - b.position).map((run) => [run.id, run]));
  let position = stored.at(-1)?.position ?? 0;
  const row = (run: Run): Changes => ({ [`run/${run.id}`]: JSON.stringify(run) });
  return {
    row,
    runs: () => [...runs.values()],
    get: (id) => runs.get(id),
    create: (run) => ({ labels: [], ...run, steps: [], position: ++position }),
    async save(saved, changes) {
      await storage.write(Object.assign({}, changes, ...saved.map(row)));
      for (const run of saved) runs.set(run.id, run);
    },
    add: (run) => void runs.set(run.id, run),
    ending: ({ id }) => ({ [`run/${id}`]: undefined }),
    forget: ({ id }) => void runs.delete(id),
  };
}
