import { eventSchema } from "@didactyl/signer-interface";
import { backoff, type Changes, DAY, messageOf, onAbort, readRows, seconds, within } from "@didactyl/util";
import * as z from "zod";
import { type Ask, gather } from "./relay/gather.ts";
import type { Refusal } from "./relay/link.ts";
import { type Route, routeSchema } from "./routes.ts";
import type { Runtime } from "./runtime.ts";
import type { Report } from "./transport.ts";

/** Once one relay has a parcel, the others are tried for this long, and for this many parcels. */
const STRAGGLER_SECONDS = DAY;
const MAX_STRAGGLERS = 1000;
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

export type Parcel = z.output<typeof parcelSchema>;

/** Signed events on their way out. Each is on disk before it is published, so a retry sends the very same event. */
export interface Outbox {
  /**
   * Records the parcels, and `changes` in the same atomic write, and starts on them. `report` gives the first
   * attempt at the first parcel: with nothing answered and a temporary failure, it is still being tried.
   */
  add(parcels: Parcel[], changes?: Changes): Promise<{ report(): Promise<Report> }>;
  /** Tries everything now, as when a relay has come back. */
  retry(relay?: string): void;
  /** Parcels that no relay has taken. */
  unsent(): number;
  /** Whether the parcel under this key is held back, so that no relay has seen it. */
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
  lanes: Map<string, Promise<Refusal>>;
  taken: boolean;
  /** Its sender may have been told that it will go out by itself, so final refusals end it only after a day. */
  promised: boolean;
  held: boolean;
  failures: number;
  cancelTimer?: () => void;
}

export async function openOutbox(runtime: Runtime, resolve: (route: Route) => Promise<string[]>): Promise<Outbox> {
  const { transport, storage, clock, warn, stopping } = runtime;
  const entries = new Map<string, Entry>();
  const slowRelays = new Set<string>();
  const isLive = (entry: Entry): boolean => entries.get(entry.key) === entry && !stopping.aborted;
  const isOwed = (entry: Entry, relay: string): boolean =>
    entry.progress.get(relay) !== entry.row.events.length && !(entry.taken && entry.refused.has(relay));

  function admit(key: string, row: Entry["row"]): Entry {
    entries.get(key)?.cancelTimer?.();
    const entry: Entry = {
      key,
      row,
      targets: [],
      progress: new Map(),
      refused: new Set(),
      lanes: new Map(),
      taken: false,
      promised: false,
      held: false,
      failures: 0,
    };
    entries.set(key, entry);
    return entry;
  }

  function drop(entry: Entry): void {
    entry.cancelTimer?.();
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

  function review(entry: Entry): void {
    if (!isLive(entry)) return;
    const { at, insist, expires = Number.POSITIVE_INFINITY } = entry.row;
    const now = seconds(clock);
    const owed = entry.targets.filter((relay) => isOwed(entry, relay));
    const hopeless = owed.length > 0 && owed.every((relay) => entry.refused.has(relay));
    const isStale = now > at / 1000 + STRAGGLER_SECONDS || entries.size > MAX_STRAGGLERS;
    const givenUp = entry.lanes.size === 0 && isStale;
    const rejected = hopeless && !insist && (!entry.promised || isStale);
    if (entry.taken ? owed.length === 0 || givenUp : rejected || now > expires) {
      drop(entry);
      return;
    }
    if (entry.cancelTimer || (owed.length > 0 && owed.every((relay) => entry.lanes.has(relay)))) return;
    const patient = hopeless || entry.taken || entry.failures > 100;
    entry.cancelTimer = clock.after(
      backoff(entry.failures++ + (hopeless ? 2 : 0), patient ? SLOW_RETRY_MS : undefined),
      () => void attempt(entry),
    );
  }

  async function attempt(entry: Entry): Promise<Ask[]> {
    entry.cancelTimer?.();
    entry.cancelTimer = undefined;
    entry.held = false;
    let trouble = "there is no relay to send it to";
    try {
      entry.targets = await resolve(entry.row.route);
    } catch (error) {
      trouble = messageOf(error);
    }
    const asks = (isLive(entry) ? entry.targets : [])
      .filter((relay) => isOwed(entry, relay))
      .map((relay): Ask => {
        const outcome =
          entry.lanes.get(relay) ??
          deliver(entry, relay).finally(() => {
            entry.lanes.delete(relay);
            review(entry);
          });
        entry.lanes.set(relay, outcome);
        return { relay, outcome, lagging: slowRelays.has(relay), onLate: () => slowRelays.add(relay) };
      });
    if (asks.length > 0) return asks;
    review(entry);
    return [{ relay: "", outcome: Promise.resolve({ reason: trouble, temporary: true }) }];
  }

  async function begin(entry: Entry): Promise<Ask[]> {
    const waitMs = (entry.row.notBefore ?? 0) * 1000 - clock.now();
    if (waitMs <= 0) return attempt(entry);
    entry.held = true;
    entry.cancelTimer = clock.after(Math.min(waitMs, 60_000), () => void attempt(entry));
    return [
      {
        relay: "",
        outcome: Promise.resolve({ reason: "it goes out with the next edits, in a moment", temporary: true }),
      },
    ];
  }

  const rows = await readRows(storage, "outbox/", rowSchema);
  for (const [key, row] of rows.sort(([, a], [, b]) => a.at - b.at)) {
    const entry = Object.assign(admit(key, row), { promised: true });
    if (seconds(clock) > (row.expires ?? Number.POSITIVE_INFINITY)) drop(entry);
    // A connecting relay of ours starts it sooner. The recipient's may be up while all of ours are down.
    else entry.cancelTimer = clock.after(RESUME_MS, () => void attempt(entry));
  }
  onAbort(stopping, () => {
    for (const entry of entries.values()) entry.cancelTimer?.();
  });

  return {
    async add(parcels, changes) {
      const keyed = parcels.map((parcel) => ({
        key: parcel.key ?? parcel.events[0]?.id ?? "",
        row: { ...parcel, at: clock.now() },
      }));
      // Admitted before the write, so that a parcel which this replaces cannot delete the new row when it ends.
      const admitted = keyed.map(({ key, row }) => Object.assign(admit(key, row), { held: true }));
      try {
        await storage.write({
          ...changes,
          ...Object.fromEntries(keyed.map(({ key, row }) => [`outbox/${key}`, JSON.stringify(row)])),
        });
      } catch (error) {
        for (const entry of admitted) if (isLive(entry)) entries.delete(entry.key);
        throw error;
      }
      const [first] = admitted.filter(isLive).map(begin);
      return { report: async () => gather((await first) ?? [], { clock, deadlineMs: 20_000 }) };
    },
    retry(relay) {
      for (const entry of entries.values()) {
        const concerned =
          !relay || entry.targets.length === 0 || (entry.targets.includes(relay) && isOwed(entry, relay));
        if (!entry.held && concerned) void attempt(entry);
      }
    },
    unsent: () => [...entries.values()].filter(({ taken }) => !taken).length,
    isHeld: (key) => entries.get(key)?.held ?? false,
    async flush(ms) {
      const waiting = [...entries.values()].filter(({ taken, lanes }) => !taken || lanes.size > 0);
      const sent = waiting.map(async (entry) => gather(await attempt(entry), { clock, deadlineMs: ms }));
      await within(clock, ms, Promise.all(sent));
    },
  };
}
