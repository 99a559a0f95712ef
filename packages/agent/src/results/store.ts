// The whole text of long results. It stays in local storage, for as long as a run or a thread can still point at it.
import type { Label } from "@didactyl/core";
import { keyedQueue, messageOf, readKey } from "@didactyl/util";
import { sha256 } from "@noble/hashes/sha2.js";
import { bytesToHex, utf8ToBytes } from "@noble/hashes/utils.js";
import * as z from "zod";
import type { Journal } from "../runs/journal.ts";
import { policyOf } from "../runs/policy.ts";
import type { Run } from "../runs/schema.ts";
import type { Uses } from "../services.ts";
import { labelsSchema } from "../threads/steps.ts";
import type { Thread, Threads } from "../threads/threads.ts";

const INDEX = "meta/results";
/** For each pool. The oldest make room. */
const MAX_RESULTS = 200;
const MAX_CHARACTERS = 8_000_000;

const keptSchema = z.object({ version: z.literal(1), json: z.string(), labels: labelsSchema });
const entrySchema = z.object({
  id: z.string(),
  conversation: z.string(),
  size: z.number(),
  /** Others' runs cannot push out the admin's results, nor foreign runs those of the clean view. */
  pool: z.enum(["clean", "foreign", "others"]),
  hasThread: z.boolean(),
});
const indexSchema = z.object({ version: z.literal(1), entries: z.array(entrySchema) });
type Entry = z.output<typeof entrySchema>;

export interface ResultStore {
  /** Gives the result's id, which is the same for the same result. Undefined if it could not be stored. */
  keep(run: Run, json: string, labels: Label[], hasThread: boolean): Promise<string | undefined>;
  find(conversation: string, id: string): Promise<{ json: string; labels: Label[] } | undefined>;
}

export interface ResultStoreParts extends Uses<"storage" | "warn"> {
  journal: Pick<Journal, "runs">;
  threads: Pick<Threads, "onChange">;
}

const keyOf = ({ conversation, id }: Pick<Entry, "conversation" | "id">): string => `result/${conversation}/${id}`;

function overflowOf(pool: Entry[]): Entry[] {
  let left = MAX_CHARACTERS;
  return pool.toReversed().filter(({ size }, index) => {
    left -= size;
    return left < 0 || index >= MAX_RESULTS;
  });
}

export function createResultStore({ storage, warn, journal, threads }: ResultStoreParts): ResultStore {
  const queue = keyedQueue();
  let known: Entry[] | undefined;

  /** Removes the entries that `choose` gives, and adds one. Gives false if storage failed. */
  async function edit(choose: (entries: Entry[]) => Entry[], added?: { entry: Entry; row: string }): Promise<boolean> {
    async function write(): Promise<boolean> {
      known ??= (await readKey(storage, INDEX, indexSchema))?.entries ?? [];
      const all = added ? [...known.filter((each) => keyOf(each) !== keyOf(added.entry)), added.entry] : known;
      const gone = choose(all);
      if (!added && gone.length === 0) return true;
      const entries = all.filter((each) => !gone.includes(each));
      await storage.write({
        ...(added && { [keyOf(added.entry)]: added.row }),
        ...Object.fromEntries(gone.map((each) => [keyOf(each), undefined])),
        [INDEX]: JSON.stringify({ version: 1, entries }),
      });
      known = entries;
      return true;
    }
    return queue.run("", write).catch((error) => {
      warn("results", `Long results cannot be kept just now. ${messageOf(error)}`);
      return false;
    });
  }

  /** Those that nothing points at any more. Of the threads, only the one that is given is looked at. */
  function unused(entries: Entry[], thread?: Thread): Entry[] {
    const busy = new Set(journal.runs().flatMap((run) => (run.plan || run.steered ? run.conversation : [])));
    const idle = entries.filter(({ conversation }) => !busy.has(conversation));
    const ours = idle.filter(({ conversation }) => conversation === thread?.conversation);
    const steps = ours.length > 0 ? thread?.all().flatMap((exchange) => exchange.steps) : [];
    const inThread = new Set(steps?.map((step) => step.role === "tool" && step.kept));
    return idle.filter((each) => (ours.includes(each) ? !inThread.has(each.id) : !each.hasThread));
  }
  threads.onChange((thread) => void edit((entries) => unused(entries, thread)));

  return {
    async keep(run, json, labels, hasThread) {
      const row = JSON.stringify({ version: 1, json, labels });
      const id = bytesToHex(sha256(utf8ToBytes(row))).slice(0, 12);
      const pool = !policyOf(run).isAttended ? "others" : run.labels.includes("foreign") ? "foreign" : "clean";
      const entry: Entry = { id, conversation: run.conversation, size: json.length, pool, hasThread };
      const makeRoom = (all: Entry[]): Entry[] => [
        ...unused(all),
        ...overflowOf(all.filter((each) => each.pool === pool)),
      ];
      return (await edit(makeRoom, { entry, row })) ? id : undefined;
    },
    find: (conversation, id) => readKey(storage, keyOf({ conversation, id }), keptSchema),
  };
}
