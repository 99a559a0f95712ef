// A job's steps are in one runtime's journal alone, so no other can go on with it. The record `didactyl/jobs` keeps it
// from vanishing unnoticed: a runtime that becomes active tells the admin of the open jobs that it does not have, and
// can mark one as ended, which its own runtime heeds if it comes back.
import { type Changes, keyedQueue, parseJson, readRows, union } from "@didactyl/util";
import * as z from "zod";
import type { Run } from "../runs/schema.ts";
import { labelsSchema } from "../threads/steps.ts";
import type { JobParts } from "./jobs.ts";
import { JOBS_RECORD } from "./on-demand.ts";

/** One local row for each job that was started or told of here. It outlasts the job. */
const PREFIX = "job/";
const MAX_ROWS = 200;
/** The record keeps this many open jobs, and as many that have ended. */
const MAX_ENTRIES = 50;

const rowSchema = z.object({ version: z.literal(1), number: z.number(), isOurs: z.boolean() });
type Row = z.output<typeof rowSchema>;

/** One that has ended keeps only its id and number. */
const entrySchema = z.looseObject({
  id: z.string().regex(/^\w+$/),
  number: z.number(),
  title: z.string().optional(),
  labels: labelsSchema.optional(),
  ended: z.boolean().optional(),
});
const recordSchema = z.looseObject({ version: z.literal(1), jobs: z.array(entrySchema) });
export type Entry = z.output<typeof entrySchema>;

export interface Listing {
  /** The number of the job with this id, if it was started here. */
  numberOf(id: string): Promise<number | undefined>;
  /** The next number, and the rows to write with the job that takes it. */
  claim(id: string): Promise<{ number: number; changes: Changes }>;
  /** The open jobs that this journal does not have. */
  elsewhere(): Promise<Entry[]>;
  /** Whether some runtime has ended or stopped this job. */
  hasEnded(run: Run): Promise<boolean>;
  /** Marks jobs of other runtimes as ended. */
  end(ids: string[]): Promise<void>;
  /** Brings the record in line with the journal, and tells the admin, once, of jobs that are elsewhere. */
  sync(): Promise<void>;
}

const rowOf = (id: string, number: number, isOurs: boolean): Changes => ({
  [PREFIX + id]: JSON.stringify({ version: 1, number, isOurs } satisfies Row),
});

export function createListing({ network, records, journal, notify, isActive }: JobParts): Listing {
  const { storage, signer } = network;
  const record = records.json(JOBS_RECORD, recordSchema);
  const queue = keyedQueue();
  const rows = async (): Promise<Map<string, Row>> => new Map(await readRows(storage, PREFIX, rowSchema));
  // A record that cannot be read must not keep a job from starting or being stopped. `sync` reports it.
  const entries = async (): Promise<Entry[]> => (await record.peek().catch(() => undefined))?.jobs ?? [];

  async function elsewhere(): Promise<Entry[]> {
    const [all, known] = [await entries(), await rows()];
    return all.filter(({ id, ended }) => !ended && !known.get(id)?.isOurs);
  }

  async function write(alsoEnded: string[] = []): Promise<void> {
    if (!signer.nip44) return;
    // The rows first: a job's row is written a moment before the journal lists it.
    const known = await rows();
    const unfinished = new Set((await storage.list("run/")).map(([key]) => key.slice("run/".length)));
    const isOver = (id: string): boolean =>
      alsoEnded.includes(id) || (known.get(id)?.isOurs === true && !unfinished.has(id));
    function updated(before: Entry[]): Entry[] {
      const added = journal
        .runs()
        .flatMap(({ id, job, labels }): Entry[] =>
          job && !before.some((each) => each.id === id) ? [{ id, number: job.number, title: job.title, labels }] : [],
        );
      const all = [...before, ...added].map((each) =>
        isOver(each.id) ? { id: each.id, number: each.number, ended: true } : each,
      );
      const newest = (ended: boolean): Entry[] => all.filter((each) => !each.ended !== ended).slice(-MAX_ENTRIES);
      return [...newest(true), ...newest(false)];
    }
    // An edit asks the relays first, so one that would change nothing is not begun.
    const now = await entries();
    if (JSON.stringify(updated(now)) === JSON.stringify(now)) return;
    await record.edit((current) => ({ ...current, version: 1, jobs: updated(current?.jobs ?? []) }), {
      anyRelay: true,
      background: true,
    });
  }

  async function tellOfOthers(): Promise<void> {
    const known = await rows();
    const untold = (await elsewhere()).filter(({ id }) => !known.has(id));
    if (untold.length === 0 || !isActive()) return;
    const text = [
      "These jobs had not reported when this runtime took over, and I cannot go on with them here:",
      ...untold.map(({ number, title }) => `- Job ${number}: ${title}`),
      "Each goes on if the runtime that has it becomes active again. /stop NUMBER drops one, and then you can ask anew.",
    ].join("\n");
    const told = Object.assign({}, ...untold.map(({ id, number }) => rowOf(id, number, false)));
    await notify(text, told, union(...untold.map(({ labels }) => labels)));
  }

  return {
    elsewhere,
    numberOf: async (id) => rowSchema.safeParse(parseJson((await storage.get(PREFIX + id)) ?? "")).data?.number,
    async claim(id) {
      const known = [...(await rows())].sort(([, a], [, b]) => a.number - b.number);
      const number = Math.max(known.at(-1)?.[1].number ?? 0, ...(await entries()).map((each) => each.number)) + 1;
      const old = known.slice(0, -MAX_ROWS).filter(([each]) => !journal.get(each));
      const removals = Object.fromEntries(old.map(([each]) => [PREFIX + each, undefined]));
      return { number, changes: { ...removals, ...rowOf(id, number, true) } };
    },
    hasEnded: async ({ id }) => (await entries()).some((each) => each.id === id && each.ended),
    end: (ids) => queue.run("", () => write(ids)),
    sync: () => queue.run("", () => tellOfOthers().then(() => write())),
  };
}
