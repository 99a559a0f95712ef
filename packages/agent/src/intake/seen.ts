// Which messages were handled. Each has a row, until it is so old that the row is pruned. Messages dated before the
// floor are never run, which covers both the pruned ones and those from before the journal began.
//
// The floor comes from the wall clock, which may be wrong. So a floor that lies in the future is not believed, and
// gives way to the one bound that needs no clock: the newest date among the rows that were pruned.
import { WRAP_LOOK_BACK } from "@didactyl/nostr";
import { type Changes, type Clock, DAY, elapsed, type LocalStorage, parseJson, readKey, seconds } from "@didactyl/util";
import * as z from "zod";
import { pruneRows } from "./prune-rows.ts";

const FLOOR_KEY = "meta/floor";
const MARKS_KEY = "meta/seen";
/** How late a message may reach a relay and still be noticed. */
const KEPT_SECONDS = 2 * DAY;
/** A clock that shows a time before 2025 has not been set. */
const EARLIEST = Date.UTC(2025, 0) / 1000;

const marksSchema = z.object({
  version: z.literal(1),
  /** When the journal began. */
  began: z.number(),
  /** The newest date among the messages whose rows were pruned. */
  forgotten: z.number(),
});

const passedSchema = z.object({
  createdAt: z.number(),
  stranger: z.string().optional(),
  /** The stranger shares a room with us, and this was not said there. */
  isPrivate: z.boolean().optional(),
  answers: z.array(z.string()).optional(),
  /** The date of the message inside, where that was too old to look at. */
  tooOld: z.number().optional(),
});

/** What is remembered of an event that started nothing. Its date may be false, so it moves no mark. */
export type Passed = z.output<typeof passedSchema>;

/** Times are in seconds. */
export interface Seen {
  /** Whether this start made the journal. */
  isNew: boolean;
  floor(): number;
  /** How far back to read: the floor, or while the journal is young a day more, for what was left unanswered. */
  since(): number;
  /** When this runtime started, by the clock as it is now. */
  startedAt(): number;
  /** Whether the clock shows a time before the floor that was stored, or has never been set. */
  mayClockBeBehind(): boolean;
  /** Whether a message of this date may have been handled although it has no row. */
  isForgotten(createdAt: number): boolean;
  /** Whether the id has a row of either kind. */
  has(id: string): Promise<boolean>;
  row(id: string, createdAt: number): Changes;
  passed(id: string): Promise<Passed | undefined>;
  passedRow(id: string, passed: Passed): Changes;
  /** Call when someone else's clock agrees with ours. A stored floor that lies in the future is then corrected. */
  confirmClock(): Promise<void>;
  /** Raises the floor and drops the rows below it. Call only when every relay has handed over all that it holds. */
  prune(signal: AbortSignal): Promise<void>;
  /** Never lowers it. */
  raiseFloor(to: number): Promise<void>;
}

export async function openSeen(storage: LocalStorage, clock: Clock): Promise<Seen> {
  const openedAt = elapsed(clock);
  const found = await readKey(storage, FLOOR_KEY, z.int());
  let stored = found ?? seconds(clock);
  const foundMarks = await readKey(storage, MARKS_KEY, marksSchema);
  // An earlier release kept no marks, and may have pruned every row up to its limit.
  let { began, forgotten } = foundMarks ?? {
    began: stored,
    forgotten: found === undefined ? 0 : Math.min(found - WRAP_LOOK_BACK, seconds(clock) - 1),
  };
  const marks = (): Changes => ({
    [FLOOR_KEY]: String(stored),
    [MARKS_KEY]: JSON.stringify({ version: 1, began, forgotten }),
  });
  if (!foundMarks) await storage.write(marks());

  const startedAt = (): number => Math.floor((clock.now() - (elapsed(clock) - openedAt)) / 1000);

  function floor(): number {
    const now = seconds(clock);
    // A journal that was made before the clock was set begins with this start.
    if (stored < EARLIEST && now >= EARLIEST) return startedAt();
    if (stored <= now) return stored;
    return Math.max(Math.min(began, startedAt()), startedAt() - KEPT_SECONDS, forgotten + 1);
  }

  async function raiseFloor(to: number): Promise<void> {
    if (to <= stored) return;
    stored = to;
    await storage.write(marks());
  }

  return {
    isNew: found === undefined,
    floor,
    startedAt,
    raiseFloor,
    since: () => (stored <= began ? floor() - DAY : floor()),
    mayClockBeBehind: () => seconds(clock) < Math.max(stored, EARLIEST),
    isForgotten: (createdAt) => createdAt <= forgotten,
    has: async (id) => ((await storage.get(`seen/${id}`)) ?? (await storage.get(`passed/${id}`))) !== undefined,
    row: (id, createdAt) => ({ [`seen/${id}`]: String(createdAt) }),
    passed: (id) => readKey(storage, `passed/${id}`, passedSchema),
    passedRow: (id, passed) => ({ [`passed/${id}`]: JSON.stringify(passed) }),
    async confirmClock() {
      const corrected = floor();
      if (corrected === stored) return;
      if (stored <= began) began = corrected;
      stored = corrected;
      await storage.write(marks());
    },
    async prune(signal) {
      const raised = seconds(clock) - KEPT_SECONDS;
      if (raised <= floor()) return;
      await raiseFloor(raised);
      const isOld = (createdAt: number): boolean => createdAt < raised - WRAP_LOOK_BACK;
      await pruneRows(
        storage,
        "seen/",
        signal,
        (row) => isOld(Number(row)),
        (rows) => {
          forgotten = Math.max(forgotten, ...rows.map(Number));
          return marks();
        },
      );
      await pruneRows(storage, "passed/", signal, (row) =>
        isOld(passedSchema.safeParse(parseJson(row)).data?.createdAt ?? 0),
      );
    },
  };
}
