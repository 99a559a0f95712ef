// The task list is the record "tasks" and, once that has filled up, further records of the same format. A task is
// edited where it lies.

import { type Host, type JsonRecord, MAX_RECORD_BYTES, removalsOf } from "@didactyl/nostr";
import { byteLength } from "@didactyl/util";
import { countFitting, jsonSize } from "../shared/fit.ts";
import { randomId } from "../shared/stored-items.ts";
import { type Item, itemsOf, type Tasks, taskOf, tasksSchema, withItems } from "./format.ts";

export const HEAD = "tasks";
const OLDER_PREFIX = "didactyl/tasks/";
/** What moves at once. It leaves the new record room for its tasks to be edited. */
const MOVED_BYTES = MAX_RECORD_BYTES / 2;

export interface TaskStore {
  record(name: string): JsonRecord<Tasks>;
  /** Every task once, oldest record first, with the records that hold it. */
  load(): Promise<{ item: Item; holders: string[] }[]>;
  /** Moves tasks other than `except` from a full record to a new one, finished ones first. */
  makeRoom(name: string, except: string | undefined): Promise<void>;
  /** Keeps a removed task from coming back with a copy that another runtime has moved. */
  noteRemoved(item: Item): Promise<void>;
}

/** Programs that count their ids, or have none, use one again. Only ours stand for one task for good. */
const hasRandomId = (item: Item): boolean => typeof item !== "string" && /^[0-9a-f]{12}$/.test(String(item.id));

export function createTaskStore({ records }: Host): TaskStore {
  const record: TaskStore["record"] = (name) => records.json(name, tasksSchema);
  const removed = removalsOf(records, "tasks");

  return {
    record,
    noteRemoved: (item) => removed.add(hasRandomId(item) ? [taskOf(item).id] : []),
    async load() {
      const head = itemsOf(await record(HEAD).read());
      const wasRemoved = await removed.peek();
      const tasks = new Map<string, { item: Item; holders: string[] }>();
      for (const name of [...records.names(OLDER_PREFIX), HEAD]) {
        for (const item of name === HEAD ? head : itemsOf(await record(name).peek())) {
          const { id, foreign } = taskOf(item);
          if (wasRemoved(id)) continue;
          // A task is in two records after an interrupted move, or one that two runtimes made.
          const key = hasRandomId(item) ? id : JSON.stringify(item);
          const known = tasks.get(key);
          const shown = known && taskOf(known.item).foreign && !foreign ? known.item : item;
          tasks.set(key, { item: shown, holders: [...(known?.holders ?? []), name] });
        }
      }
      return [...tasks.values()];
    },
    async makeRoom(name, except) {
      const candidates = itemsOf(await record(name).read())
        .filter((item) => taskOf(item).id !== except && byteLength(JSON.stringify(item)) < MAX_RECORD_BYTES - 100)
        .sort((a, b) => Number(taskOf(b).done) - Number(taskOf(a).done));
      const moved = candidates.slice(0, Math.max(1, countFitting(candidates, MOVED_BYTES, jsonSize)));
      if (moved.length === 0) return;
      const number = String(records.names(OLDER_PREFIX).length + 1).padStart(6, "0");
      await record(`${OLDER_PREFIX}${number}-${randomId()}`).edit(() => withItems(undefined, moved), { fresh: true });
      const copied = new Set(moved.map((item) => JSON.stringify(item)));
      const isLeft = (item: Item): boolean => !copied.has(JSON.stringify(item));
      await record(name).edit((tasks) => withItems(tasks, itemsOf(tasks).filter(isLeft)));
    },
  };
}
