// The outbox publishes signed events (NIP-01) and retries them, across restarts, until relays accept them.
//
// Its unit is the parcel: events that must arrive in order, such as the parts of a long DM, with a route that says
// where they go (routes.ts). A parcel is saved before it is sent, so a retry sends the same event ids, and nobody sees
// a message twice. Each attempt resolves the route anew, and hands each relay's queue the events that it lacks.
//
// A parcel is deleted once every relay has it, or one has it and the others have refused or been tried for a day. One
// that no relay has is kept until it expires or, unless it has `insist`, all of them refuse it permanently.

import {
  backoff,
  type Changes,
  createListeners,
  DAY,
  elapsed,
  HOUR,
  messageOf,
  onAbort,
  readRows,
  seconds,
  type TimerSlot,
  timerSlot,
  within,
} from "@didactyl/util";
import { createCourier, type Delivery, type Guard, HELD_BACK, type Progress, type Screen } from "./outbox/courier.ts";
import { keyOf, type Parcel, type Row, rowOf, rowSchema } from "./outbox/parcel.ts";
import { signedAgain } from "./outbox/redate.ts";
import { gather, type RelayRequest } from "./relay/gather.ts";
import { meaningOf } from "./relay/reasons.ts";
import type { Route } from "./routes.ts";
import type { Runtime } from "./runtime.ts";
import type { Failure, Report } from "./transport.ts";

export type { Parcel };

/** Once one relay has a parcel, the others are given up after this long, or when the outbox holds `MAX_ENTRIES`. */
const KEEP_TRYING_SECONDS = DAY;
const MAX_ENTRIES = 1000;
const RESUME_MS = 5000;
const QUICK_RETRY_MS = 30_000;
const SLOW_RETRY_MS = 10 * 60_000;
/** For a record, or for what one relay has already. Nobody waits for those, and an idle agent should not keep writing. */
const RARE_RETRY_MS = 6 * HOUR * 1000;

/** Signed events on their way out. Each is on disk before it is published, so a retry sends the very same event. */
export interface Outbox {
  /**
   * Saves the parcels, and `changes` in the same atomic write, and starts sending. `report` tells how the first attempt
   * at the first parcel went. If no relay answered and a failure is temporary, the outbox is still trying.
   */
  add(parcels: Parcel[], changes?: Changes): Promise<{ report(): Promise<Report> }>;
  /** Tries everything now, as when a relay has come back. */
  retry(relay?: string): void;
  /** Drops the parcel under this key, also from the relays' queues. */
  cancel(key: string): void;
  /** Hears of each failed attempt at a parcel that is kept, so that the parcel's owner can replace it, cancel it or say why. */
  onFailure(listener: (parcel: Parcel, failure: Failure) => void): () => void;
  /** Parcels that no relay has taken. */
  unsent(): number;
  /** Whether there is a parcel under this key that no relay has taken. */
  isUnsent(key: string): boolean;
  /** Whether the parcel under this key is waiting for its first attempt, so that no relay has seen it. */
  isHeld(key: string): boolean;
  /** Sets who decides on parcels that have a `subject`. Until then they wait. */
  screenWith(screen: Screen): void;
  /** Sets who decides on `guarded` parcels. Until then they wait. */
  guardWith(guard: Guard): void;
  /** Sends what is held back or waiting, and gives it up to `ms`. */
  flush(ms: number): Promise<void>;
}

interface Entry extends Progress {
  key: string;
  targets: string[];
  /** The delivery that is under way to each relay. */
  inFlight: Map<string, Delivery>;
  held: boolean;
  failures: number;
  /** When this process took it up, by `elapsed`. */
  since: number;
  timer: TimerSlot;
}

/** Stands in for the requests of an attempt that reached no relay, so that its report says why. */
function notSentYet(reason: string): RelayRequest[] {
  return [{ relay: "", outcome: Promise.resolve({ reason, temporary: true }) }];
}

export async function openOutbox(runtime: Runtime, resolve: (route: Route) => Promise<string[]>): Promise<Outbox> {
  const { storage, clock, stopping } = runtime;
  const entries = new Map<string, Entry>();
  const partsOf = ({ message }: Row): Entry[] =>
    [...entries.values()].filter(({ row }) => message && row.message?.first === message.first);
  const courier = createCourier(runtime, {
    firstOf: ({ message }) => entries.get(message?.first ?? ""),
    drop: (row) => partsOf(row).forEach(drop),
  });
  const slowRelays = new Set<string>();
  const failed = createListeners<[Parcel, Failure]>();
  let lastAt = 0;
  const isLive = (entry: Entry): boolean => entries.get(entry.key) === entry && !stopping.aborted;
  const stillNeeds = (entry: Entry, relay: string): boolean =>
    entry.sent.get(relay) !== entry.row.events.length &&
    !(entry.refused.has(relay) && (entry.taken || meaningOf(entry.refused.get(relay)) === "deleted"));

  function halt(entry: Entry): void {
    entry.timer.clear();
    for (const { cancel } of entry.inFlight.values()) cancel();
  }

  function track(key: string, row: Row): Entry {
    const replaced = entries.get(key);
    if (replaced) halt(replaced);
    const progress = { sent: new Map(), refused: new Map(), taken: false, promised: false };
    const attempts = { targets: [], inFlight: new Map(), held: false, failures: 0, timer: timerSlot(clock) };
    const entry: Entry = { key, row, since: elapsed(clock), ...progress, ...attempts };
    entries.set(key, entry);
    lastAt = Math.max(lastAt, row.at);
    return entry;
  }

  function drop(entry: Entry): void {
    entries.delete(entry.key);
    halt(entry);
    // If this write fails, the next start sends the same events again, which is harmless.
    storage.write({ [`outbox/${entry.key}`]: undefined }).catch(() => {});
  }

  async function redate(entry: Entry): Promise<void> {
    const events = await signedAgain(runtime, entry.row, entry.targets);
    if (!events || !isLive(entry) || entry.sent.size + entry.inFlight.size > 0) return;
    const message = entry.row.message && { ...entry.row.message, ids: events.map(({ id }) => id) };
    await save([[entry.key, { ...entry.row, events, message }]]);
    // The clock may still be wrong, so the waits go on growing.
    const successor = entries.get(entry.key);
    if (successor) successor.failures = entry.failures;
  }

  function longestWaitMs({ row, taken, failures, since }: Entry, allRefused: boolean): number {
    if (allRefused && row.key) return RARE_RETRY_MS;
    const usual = allRefused || taken || failures > 100 ? SLOW_RETRY_MS : QUICK_RETRY_MS;
    // A refusal in words that we do not know counts as temporary, but may last for ever.
    return row.key || taken ? Math.min(RARE_RETRY_MS, Math.max(usual, (elapsed(clock) - since) / 2)) : usual;
  }

  function dropOrReschedule(entry: Entry): void {
    if (!isLive(entry)) return;
    const { at, insist, isCopy, route, expires = Number.POSITIVE_INFINITY } = entry.row;
    const now = seconds(clock);
    const remaining = entry.targets.filter((relay) => stillNeeds(entry, relay));
    const allRefused = remaining.length > 0 && remaining.every((relay) => entry.refused.has(relay));
    const isStale = now > at / 1000 + KEEP_TRYING_SECONDS || entries.size > MAX_ENTRIES;
    // A relay that is always at its write limit must not make the outbox grow for ever.
    const givenUp = isStale && [...entry.inFlight.values()].every(({ isDelayed }) => isDelayed());
    const isMisdated = remaining.some((each) => meaningOf(entry.refused.get(each)) === "date");
    // A copy keeps other runtimes from answering again, so a wrong clock must not end it.
    const rejected =
      (allRefused && !insist && !(isCopy && isMisdated) && (!entry.promised || isStale)) ||
      (isCopy && elapsed(clock) - entry.since > KEEP_TRYING_SECONDS * 1000);
    const hasNowhereToGo = remaining.length === 0 && (entry.targets.length > 0 || route.to === "relays");
    if (hasNowhereToGo || (entry.taken ? givenUp : entry.inFlight.size === 0 && (rejected || now > expires))) {
      drop(entry);
      return;
    }
    if (allRefused && entry.inFlight.size === 0 && isMisdated) redate(entry).catch(() => {});
    if (entry.timer.isSet() || (remaining.length > 0 && remaining.every((relay) => entry.inFlight.has(relay)))) return;
    const longestMs = longestWaitMs(entry, allRefused);
    entry.timer.set(backoff(entry.failures++ + (allRefused ? 2 : 0), longestMs), () => void attempt([entry]));
  }

  /** Hands the entry to the queue of each relay that lacks it, and takes it back from relays that have left its route. */
  function send(entry: Entry, trouble: string): RelayRequest[] {
    for (const [relay, { cancel }] of entry.inFlight) if (!entry.targets.includes(relay)) cancel();
    const requests = (isLive(entry) ? entry.targets : [])
      .filter((relay) => stillNeeds(entry, relay))
      .map((relay): RelayRequest => {
        const started = elapsed(clock);
        const delivery =
          entry.inFlight.get(relay) ??
          courier.deliver(entry, relay, () => {
            if (elapsed(clock) - started < 1000) slowRelays.delete(relay);
            entry.inFlight.delete(relay);
            dropOrReschedule(entry);
          });
        if (!entry.inFlight.has(relay))
          void delivery.done.then((refusal) => {
            if (refusal && refusal.reason !== HELD_BACK && isLive(entry)) failed.emit(entry.row, { ...refusal, relay });
          });
        entry.inFlight.set(relay, delivery);
        void delivery.news.then(() => entry.taken && delivery.isDelayed() && dropOrReschedule(entry));
        return { relay, outcome: delivery.news, lagging: slowRelays.has(relay), onLate: () => slowRelays.add(relay) };
      });
    if (requests.length > 0) return requests;
    dropOrReschedule(entry);
    return notSentYet(trouble);
  }

  /** Gives the requests of the first entry. Answers that have failed are tried along with a later one, to stay ahead. */
  async function attempt(given: Entry[]): Promise<RelayRequest[]> {
    const isAnswer = ({ row }: Entry): boolean => row.priority === "answer";
    const isOvertaken = (entry: Entry): boolean =>
      isAnswer(entry) && !entry.taken && entry.timer.isSet() && entry.refused.size === 0 && !given.includes(entry);
    const all = [...given, ...(given.some(isAnswer) ? [...entries.values()].filter(isOvertaken) : [])];
    const troubles = await Promise.all(
      all.map(async (entry) => {
        entry.timer.clear();
        entry.held = false;
        try {
          entry.targets = await resolve(entry.row.route);
          return "there is no relay to send it to";
        } catch (error) {
          return messageOf(error);
        }
      }),
    );
    return all.map((entry, index) => send(entry, troubles[index] ?? ""))[0] ?? [];
  }

  /** Parcels that were added together enter the queues together. Gives the requests of the first. */
  async function begin(added: Entry[]): Promise<RelayRequest[]> {
    const waitMs = ({ row }: Entry): number => (row.notBefore ?? 0) * 1000 - clock.now();
    const due = added.filter((entry) => waitMs(entry) <= 0);
    for (const entry of added)
      if (!due.includes(entry)) entry.timer.set(Math.min(waitMs(entry), 60_000), () => void attempt([entry]));
    const requests = attempt(due);
    return added[0] === due[0] ? requests : notSentYet("it goes out with the next edits, in a moment");
  }

  async function save(rows: [string, Row][], changes?: Changes): Promise<{ report(): Promise<Report> }> {
    const replaced = rows.flatMap(([key]) => entries.get(key) ?? []);
    // Tracked before the write, so that an older parcel with the same key cannot finish and delete the new row.
    const tracked = rows.map(([key, row]) => Object.assign(track(key, row), { held: true }));
    try {
      const written = rows.map(([key, row]) => [`outbox/${key}`, JSON.stringify(row)]);
      await storage.write({ ...changes, ...Object.fromEntries(written) });
    } catch (error) {
      for (const entry of tracked) if (isLive(entry)) entries.delete(entry.key);
      for (const { key, row } of replaced) if (!entries.has(key)) resume(key, row);
      throw error;
    }
    const requests = begin(tracked.filter(isLive));
    return { report: async () => gather(await requests, { clock, deadlineMs: 20_000 }) };
  }

  function resume(key: string, row: Row): void {
    const entry = Object.assign(track(key, row), { promised: true });
    if (seconds(clock) > (row.expires ?? Number.POSITIVE_INFINITY)) drop(entry);
    // It is sent sooner if one of our relays connects. The timer covers the case that only the recipient's are up.
    else entry.timer.set(RESUME_MS, () => void attempt([entry]));
  }

  const stored = await readRows(storage, "outbox/", rowSchema);
  for (const [key, row] of stored.sort(([, a], [, b]) => a.at - b.at)) resume(key, row);
  onAbort(stopping, () => entries.forEach(halt));

  return {
    add(parcels, changes) {
      const at = Math.max(clock.now(), entries.size > 0 ? lastAt + 1 : 0);
      lastAt = at;
      return save(
        parcels.map((parcel, index) => [keyOf(parcel), rowOf(parcel, parcels, at + index)]),
        changes,
      );
    },
    retry(relay) {
      const isConcerned = (entry: Entry): boolean =>
        !relay || entry.targets.length === 0 || (entry.targets.includes(relay) && stillNeeds(entry, relay));
      const concerned = [...entries.values()].filter((entry) => !entry.held && isConcerned(entry));
      // Only answers wait for each other's routes, since a look-up for anyone else may be slow.
      void attempt(concerned.filter(({ row }) => row.priority === "answer"));
      for (const entry of concerned) if (entry.row.priority !== "answer") void attempt([entry]);
    },
    cancel(key) {
      const entry = entries.get(key);
      if (entry) drop(entry);
    },
    onFailure: failed.add,
    unsent: () => [...entries.values()].filter(({ taken }) => !taken).length,
    isUnsent: (key) => entries.get(key)?.taken === false,
    isHeld: (key) => entries.get(key)?.held ?? false,
    screenWith: courier.screenWith,
    guardWith: courier.guardWith,
    async flush(ms) {
      const waiting = [...entries.values()].filter(({ taken, inFlight }) => !taken || inFlight.size > 0);
      const sent = waiting.map(async (entry) => {
        await attempt([entry]);
        const requests = [...entry.inFlight].map(([relay, { done }]) => ({
          relay,
          outcome: done,
          lagging: slowRelays.has(relay),
        }));
        return gather(requests, { clock, deadlineMs: ms });
      });
      await within(clock, ms, Promise.all(sent));
    },
  };
}
