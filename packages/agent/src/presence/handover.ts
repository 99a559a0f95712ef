// Keeps a runtime from repeating the work of another, or of its own later self if its journal is an old copy.
//
// An answer shows on the relays that its message was dealt with. What does not show there is listed in the record
// `didactyl/runs`: runs that are about to have an effect, and firings that have ended. A runtime that has just become
// active checks both before it works on anything from before that moment.
import { isSignerAway, MAX_CLOCK_SKEW, type Records } from "@didactyl/nostr";
import { keyedQueue, messageOf, seconds, within } from "@didactyl/util";
import * as z from "zod";
import type { MessageRef } from "../channels/channel.ts";
import type { Channels } from "../channels/channels.ts";
import type { Journal } from "../runs/journal.ts";
import { markBegun } from "../runs/run.ts";
import type { Run } from "../runs/schema.ts";
import type { Uses } from "../services.ts";
import type { Presence } from "./presence.ts";

const MAX_ENTRIES = 200;
const ID_LENGTH = 24;
/** How long an effect waits for a relay to take the record. */
const PATIENCE_MS = 5000;
/** After this many failed searches for answers, risking a second answer is better than leaving a message unanswered. */
const SEARCH_RETRIES = 3;

/** Each list has the starts of the latest runs' ids. */
const recordSchema = z.looseObject({ version: z.literal(1), begun: z.array(z.string()), done: z.array(z.string()) });

export interface Handover {
  /** Call on becoming active. `afterAnother` says whether another runtime was active since this one last was. */
  reset(afterAnother: boolean): void;
  /** Whether the run came by a channel that no other runtime hears. */
  isLocal(run: Run): boolean;
  mayWorkOn(run: Run): boolean;
  /** Whether some runtime has answered this message. Only a message from before `reset` costs a request. */
  wasAnswered(message: MessageRef): Promise<boolean>;
  /** How far another runtime got with this run, if it had it at all. */
  progressElsewhere(run: Run): Promise<"done" | "begun" | undefined>;
  /** Waits until this runtime is known to be the active one, and tells the relays that the run is about to act. */
  beforeEffect(run: Run, signal: AbortSignal): Promise<void>;
  onRunEnd(run: Run): void;
}

interface Parts extends Uses<"clock" | "stopping" | "warn"> {
  records: Records;
  journal: Journal;
  channels: Channels;
  presence: Presence;
}

export function createHandover({ clock, stopping, warn, records, journal, channels, presence }: Parts): Handover {
  const record = records.json("didactyl/runs", recordSchema);
  const queue = keyedQueue();
  const fromBeforeStart = new WeakSet(journal.runs());
  const answered = new Set<string>();
  /** For each channel and protocol, how far back the answers have been fetched. */
  const fetchedSince = new Map<string, number>();
  /** Messages dated up to this second may have been handled elsewhere. */
  let uncertainUntil = 0;
  let retriesLeft = 0;
  const shortId = ({ id }: Run): string => id.slice(0, ID_LENGTH);
  const isLocal = ({ asker }: Pick<Run, "asker">): boolean => channels.of(asker)?.local === true;

  async function wasAnswered(message: MessageRef): Promise<boolean> {
    const { channel, id, via, createdAt } = message;
    if (presence.isSole || isLocal({ asker: message }) || createdAt > uncertainUntil) return false;
    await queue.run(via, async () => {
      const since = createdAt - MAX_CLOCK_SKEW;
      if (since >= (fetchedSince.get(`${channel} ${via}`) ?? Number.POSITIVE_INFINITY)) return;
      const ids = await channels
        .of(message)
        ?.answeredSince?.(via, since)
        .catch((error) => {
          if (isSignerAway(error) || retriesLeft-- > 0) throw error;
          return [];
        });
      for (const each of ids ?? []) answered.add(`${channel} ${each}`);
      fetchedSince.set(`${channel} ${via}`, since);
    });
    return answered.has(`${channel} ${id}`);
  }

  /** Our copy of the record is current while we are the active runtime, so the relays need not be asked first. */
  async function addTo(list: "begun" | "done", run: Run): Promise<void> {
    try {
      await record.edit(
        (now = { version: 1, begun: [], done: [] }) => ({
          ...now,
          [list]: [...now[list], shortId(run)].slice(-MAX_ENTRIES),
        }),
        { fresh: true, background: list === "done" },
      );
    } catch (error) {
      if (!stopping.aborted) warn("handover", messageOf(error));
    }
  }

  return {
    isLocal,
    wasAnswered,
    reset(afterAnother) {
      answered.clear();
      fetchedSince.clear();
      uncertainUntil = seconds(clock) + (afterAnother ? MAX_CLOCK_SKEW : -1);
      retriesLeft = afterAnother ? SEARCH_RETRIES : 0;
    },
    // A viewer may be looking at a copy of a running agent's journal, whose runs are that agent's to finish.
    mayWorkOn: (run) =>
      presence.holds() || (isLocal(run) && (presence.status().role !== "viewer" || !fromBeforeStart.has(run))),
    async progressElsewhere(run) {
      if (presence.isSole || isLocal(run)) return undefined;
      // The answer that the relays hold for a run whose question expired is that question.
      if (run.asker && run.call?.verdict !== "expired" && (await wasAnswered(run.asker))) return "done";
      if (run.asker && run.asker.createdAt > uncertainUntil) return undefined;
      const { begun = [], done = [] } = (await record.peek().catch(() => undefined)) ?? {};
      return done.includes(shortId(run)) ? "done" : !run.begun && begun.includes(shortId(run)) ? "begun" : undefined;
    },
    async beforeEffect(run, signal) {
      if (isLocal(run)) return;
      await presence.untilHeld(signal);
      if (presence.isSole || run.begun) return;
      markBegun(run);
      await journal.save(run);
      await within(clock, PATIENCE_MS, addTo("begun", run));
    },
    onRunEnd: (run) => void (!presence.isSole && run.firing && addTo("done", run)),
  };
}
