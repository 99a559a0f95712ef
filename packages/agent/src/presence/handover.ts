import { answeredOnRelays, isSignerAway, MAX_CLOCK_SKEW, type Protocol, type Records } from "@didactyl/nostr";
import { keyedQueue, messageOf, seconds, within } from "@didactyl/util";
import * as z from "zod";
import type { Base } from "../base.ts";
import type { Journal } from "../journal/journal.ts";
import type { Asker, Run } from "../journal/run.ts";
import type { Seen } from "../journal/seen.ts";

const MAX_ENTRIES = 200;
const ID_LENGTH = 24;
/** How long an effect waits for a relay to take the record. */
const PATIENCE_MS = 5000;

/** The starts of the ids of the latest runs that had an effect, and of the latest firings that ended. */
const recordSchema = z.looseObject({ version: z.literal(1), begun: z.array(z.string()), done: z.array(z.string()) });

/** What keeps a runtime from repeating the work of another, or of its own later self if its journal is old. */
export interface Handover {
  /** Call on becoming active. */
  enter(afterAnother: boolean): void;
  /** Whether the relays hold an answer to this message. Only one from before `enter` costs a request. */
  wasAnswered(asker: Asker): Promise<boolean>;
  fateOf(run: Run): Promise<"done" | "begun" | undefined>;
  /** Call before a run's first effect. */
  begin(run: Run): Promise<void>;
  /** Call when a firing has ended. It has no answer on relays to show for it. */
  end(run: Run): void;
}

export function createHandover(
  base: Base,
  records: Records,
  journal: Journal,
  seen: Seen,
  isShared: boolean,
): Handover {
  const { clock, stopping, warn } = base;
  const record = records.json("didactyl/runs", recordSchema);
  const queue = keyedQueue();
  const answered = new Set<string>();
  /** How far back the answers have been fetched since `enter`. */
  const covered = new Map<Protocol, number>();
  let doubtfulUntil = 0;
  /** Failed searches to sit out. After them, losing a message would be worse than answering it twice. */
  let patience = 0;
  const short = ({ id }: Run): string => id.slice(0, ID_LENGTH);

  async function wasAnswered({ id, via, createdAt }: Asker): Promise<boolean> {
    if (!isShared || via === "api" || createdAt > doubtfulUntil) return false;
    await queue.run(via, async () => {
      const since = createdAt - MAX_CLOCK_SKEW;
      if (since >= (covered.get(via) ?? Number.POSITIVE_INFINITY)) return;
      const ids = await answeredOnRelays(base, { protocol: via, since, isKnown: seen.has }).catch((error) => {
        if (isSignerAway(error) || patience-- > 0) throw error;
        return [];
      });
      for (const each of ids) answered.add(each);
      covered.set(via, since);
    });
    return answered.has(id);
  }

  /** The mirror is live while we hold the lease, so the relays need not be asked first. */
  async function add(list: "begun" | "done", run: Run): Promise<void> {
    try {
      await record.edit(
        (now = { version: 1, begun: [], done: [] }) => ({
          ...now,
          [list]: [...now[list], short(run)].slice(-MAX_ENTRIES),
        }),
        { fresh: true, background: list === "done" },
      );
    } catch (error) {
      if (!stopping.aborted) warn("handover", messageOf(error));
    }
  }

  return {
    wasAnswered,
    enter(afterAnother) {
      answered.clear();
      covered.clear();
      doubtfulUntil = seconds(clock) + (afterAnother ? MAX_CLOCK_SKEW : -1);
      patience = afterAnother ? 3 : 0;
    },
    async fateOf(run) {
      if (!isShared || run.asker?.via === "api") return undefined;
      // A question that expired was itself the answer to the message.
      if (run.asker && run.call?.verdict !== "expired" && (await wasAnswered(run.asker))) return "done";
      if (run.asker && run.asker.createdAt > doubtfulUntil) return undefined;
      const { begun = [], done = [] } = (await record.peek().catch(() => undefined)) ?? {};
      return done.includes(short(run)) ? "done" : !run.begun && begun.includes(short(run)) ? "begun" : undefined;
    },
    async begin(run) {
      if (!isShared || run.begun || run.asker?.via === "api") return;
      run.begun = true;
      await journal.save([run]);
      await within(clock, PATIENCE_MS, add("begun", run));
    },
    end: (run) => void (isShared && run.firing && add("done", run)),
  };
}
