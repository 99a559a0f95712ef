// The outbox publishes signed events (NIP-01) and retries them, across restarts, until relays accept them.
//
// Its unit is the parcel: events that must arrive in order, such as the parts of a long DM, with a route that says
// where they go (routes.ts). A parcel is saved before it is sent, so a retry sends the same event ids, and nobody sees
// a message twice. Each attempt resolves the route anew, and sends each relay the events that it lacks.
//
// A parcel is deleted once every relay has it, or one has it and the others have refused or been tried for a day. One
// that no relay has is kept until it expires or, unless it has `insist`, all of them refuse it permanently.

import { eventSchema } from "@didactyl/signer-interface";
import {
  backoff,
  type Changes,
  DAY,
  messageOf,
  onAbort,
  readRows,
  seconds,
  type TimerSlot,
  timerSlot,
  within,
} from "@didactyl/util";
import * as z from "zod";
import { gather, type RelayRequest } from "./relay/gather.ts";
import type { Refusal } from "./relay/link.ts";
import { type Route, routeSchema } from "./routes.ts";
import type { Runtime } from "./runtime.ts";
import type { Report } from "./transport.ts";

/** Once one relay has a parcel, the others are given up after this long, or when the outbox holds `MAX_ENTRIES`. */
const KEEP_TRYING_SECONDS = DAY;
const MAX_ENTRIES = 1000;
const RESUME_MS = 5000;
const SLOW_RETRY_MS = 10 * 60_000;

const parcelSchema = z.object({
  /** Published to each relay in this order. */
  events: z.array(eventSchema).min(1),
  route: routeSchema,
  /** A later parcel with the same key takes this one's place. The first event's id unless set. */
  key: z.string().optional(),
  /** Kept even if every relay refuses it for good. */
  insist: z.boolean().optional(),
  /** Given up at this time, in seconds. */
  expires: z.number().optional(),
  /** Held back until this time, in seconds, or until the outbox is flushed. */
  notBefore: z.number().optional(),
});
const rowSchema = parcelSchema.extend({ at: z.number() });

/** Signed events to publish in order, with where to send them and how long to keep trying. */
export type Parcel = z.output<typeof parcelSchema>;

/** Signed events on their way out. Each is on disk before it is published, so a retry sends the very same event. */
export interface Outbox {
  /**
   * Saves the parcels, and `changes` in the same atomic write, and starts sending. `report` tells how the first attempt
   * at the first parcel went. If no relay answered and a failure is temporary, the outbox is still trying.
   */
  add(parcels: Parcel[], changes?: Changes): Promise<{ report(): Promise<Report> }>;
  /** Tries everything now, as when a relay has come back. */
  retry(relay?: string): void;
  /** Parcels that no relay has taken. */
  unsent(): number;
  /** Whether the parcel under this key is waiting for its first attempt, so that no relay has seen it. */
  isHeld(key: string): boolean;
  /** Sends what is held back or waiting, and gives it up to `ms`. */
  flush(ms: number): Promise<void>;
}

interface Entry {
  key: string;
  row: z.output<typeof rowSchema>;
  targets: string[];
  /** How many of the events each relay has taken. */
  progress: Map<string, number>;
  refused: Set<string>;
  /** The delivery that is under way to each relay. */
  inFlight: Map<string, Promise<Refusal>>;
  /** At least one relay has all of its events. */
  taken: boolean;
  /**
   * It has failed temporarily or outlived a restart, so its sender may have been told that it will go out later.
   * Permanent refusals then end it only after a day.
   */
  promised: boolean;
  held: boolean;
  failures: number;
  timer: TimerSlot;
}

/** Stands in for the requests of an attempt that reached no relay, so that its report says why. */
function notSentYet(reason: string): RelayRequest[] {
  return [{ relay: "", outcome: Promise.resolve({ reason, temporary: true }) }];
}

export async function openOutbox(runtime: Runtime, resolve: (route: Route) => Promise<string[]>): Promise<Outbox> {
  const { transport, storage, clock, warn, stopping } = runtime;
  const entries = new Map<string, Entry>();
  const slowRelays = new Set<string>();
  const isLive = (entry: Entry): boolean => entries.get(entry.key) === entry && !stopping.aborted;
  const stillNeeds = (entry: Entry, relay: string): boolean =>
    entry.progress.get(relay) !== entry.row.events.length && !(entry.taken && entry.refused.has(relay));

  function track(key: string, row: Entry["row"]): Entry {
    entries.get(key)?.timer.clear();
    const entry: Entry = {
      key,
      row,
      targets: [],
      progress: new Map(),
      refused: new Set(),
      inFlight: new Map(),
      taken: false,
      promised: false,
      held: false,
      failures: 0,
      timer: timerSlot(clock),
    };
    entries.set(key, entry);
    return entry;
  }

  function drop(entry: Entry): void {
    entry.timer.clear();
    entries.delete(entry.key);
    // If this write fails, the next start sends the same events again, which is harmless.
    storage.write({ [`outbox/${entry.key}`]: undefined }).catch(() => {});
  }

  async function deliver(entry: Entry, relay: string): Promise<Refusal> {
    for (const event of entry.row.events.slice(entry.progress.get(relay))) {
      const started = clock.now();
      const [failure] = (await transport.publish(event, { relays: [relay] })).failed;
      if (failure) {
        entry.promised ||= failure.temporary;
        if (!failure.temporary && !entry.refused.has(relay)) {
          entry.refused.add(relay);
          warn("event_refused", `${relay} refused a kind ${event.kind} event: ${failure.reason}`);
        }
        return { reason: failure.reason, temporary: failure.temporary };
      }
      if (clock.now() - started < 1000) slowRelays.delete(relay);
      entry.progress.set(relay, (entry.progress.get(relay) ?? 0) + 1);
    }
    entry.taken = true;
    return undefined;
  }

  function dropOrReschedule(entry: Entry): void {
    if (!isLive(entry)) return;
    const { at, insist, expires = Number.POSITIVE_INFINITY } = entry.row;
    const now = seconds(clock);
    const remaining = entry.targets.filter((relay) => stillNeeds(entry, relay));
    const allRefused = remaining.length > 0 && remaining.every((relay) => entry.refused.has(relay));
    const isStale = now > at / 1000 + KEEP_TRYING_SECONDS || entries.size > MAX_ENTRIES;
    const givenUp = entry.inFlight.size === 0 && isStale;
    const rejected = allRefused && !insist && (!entry.promised || isStale);
    if (entry.taken ? remaining.length === 0 || givenUp : rejected || now > expires) {
      drop(entry);
      return;
    }
    if (entry.timer.isSet() || (remaining.length > 0 && remaining.every((relay) => entry.inFlight.has(relay)))) return;
    const patient = allRefused || entry.taken || entry.failures > 100;
    const waitMs = backoff(entry.failures++ + (allRefused ? 2 : 0), patient ? SLOW_RETRY_MS : undefined);
    entry.timer.set(waitMs, () => void attempt(entry));
  }

  async function attempt(entry: Entry): Promise<RelayRequest[]> {
    entry.timer.clear();

    entry.held = false;
    let trouble = "there is no relay to send it to";
    try {
      entry.targets = await resolve(entry.row.route);
    } catch (error) {
      trouble = messageOf(error);
    }
    const requests = (isLive(entry) ? entry.targets : [])
      .filter((relay) => stillNeeds(entry, relay))
      .map((relay): RelayRequest => {
        const outcome =
          entry.inFlight.get(relay) ??
          deliver(entry, relay).finally(() => {
            entry.inFlight.delete(relay);
            dropOrReschedule(entry);
          });
        entry.inFlight.set(relay, outcome);
        return { relay, outcome, lagging: slowRelays.has(relay), onLate: () => slowRelays.add(relay) };
      });
    if (requests.length > 0) return requests;
    dropOrReschedule(entry);
    return notSentYet(trouble);
  }

  async function begin(entry: Entry): Promise<RelayRequest[]> {
    const waitMs = (entry.row.notBefore ?? 0) * 1000 - clock.now();
    if (waitMs <= 0) return attempt(entry);
    entry.held = true;
    entry.timer.set(Math.min(waitMs, 60_000), () => void attempt(entry));
    return notSentYet("it goes out with the next edits, in a moment");
  }

  const rows = await readRows(storage, "outbox/", rowSchema);
  for (const [key, row] of rows.sort(([, a], [, b]) => a.at - b.at)) {
    const entry = Object.assign(track(key, row), { promised: true });
    if (seconds(clock) > (row.expires ?? Number.POSITIVE_INFINITY)) drop(entry);
    // It is sent sooner if one of our relays connects. The timer covers the case that only the recipient's are up.
    else entry.timer.set(RESUME_MS, () => void attempt(entry));
  }
  onAbort(stopping, () => {
    for (const entry of entries.values()) entry.timer.clear();
  });

  return {
    async add(parcels, changes) {
      const keyed = parcels.map((parcel) => ({
        key: parcel.key ?? parcel.events[0]?.id ?? "",
        row: { ...parcel, at: clock.now() },
      }));
      // Tracked before the write, so that an older parcel with the same key cannot finish and delete the new row.
      const tracked = keyed.map(({ key, row }) => Object.assign(track(key, row), { held: true }));
      try {
        await storage.write({
          ...changes,
          ...Object.fromEntries(keyed.map(({ key, row }) => [`outbox/${key}`, JSON.stringify(row)])),
        });
      } catch (error) {
        for (const entry of tracked) if (isLive(entry)) entries.delete(entry.key);
        throw error;
      }
      const [first] = tracked.filter(isLive).map(begin);
      return { report: async () => gather((await first) ?? [], { clock, deadlineMs: 20_000 }) };
    },
    retry(relay) {
      for (const entry of entries.values()) {
        const concerned =
          !relay || entry.targets.length === 0 || (entry.targets.includes(relay) && stillNeeds(entry, relay));
        if (!entry.held && concerned) void attempt(entry);
      }
    },
    unsent: () => [...entries.values()].filter(({ taken }) => !taken).length,
    isHeld: (key) => entries.get(key)?.held ?? false,
    async flush(ms) {
      const waiting = [...entries.values()].filter(({ taken, inFlight }) => !taken || inFlight.size > 0);
      const sent = waiting.map(async (entry) => gather(await attempt(entry), { clock, deadlineMs: ms }));
      await within(clock, ms, Promise.all(sent));
    },
  };
}
