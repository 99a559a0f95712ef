// Keeps the mirror and our relays in step, by one NIP-01 subscription to our own events.
//
// Whenever a relay connects, it sends all that it holds. A version newer than the mirror's is taken in, and passed on
// to our other relays. Once the relay has sent everything, whatever the mirror holds and it did not show is sent to it.
// The kinds that each relay has shown in full are saved, so that refresh.ts can tell "there is no such event" from "the
// relay that has it has not answered yet".

import type { NostrEvent } from "@didactyl/signer-interface";
import {
  createListeners,
  DAY,
  HOUR,
  messageOf,
  onAbort,
  readRows,
  seconds,
  timerSlot,
  union,
  within,
} from "@didactyl/util";
import * as z from "zod";
import { ownRelayUrls } from "../address.ts";
import type { Network } from "../network.ts";
import { type Watch, watch } from "../watch.ts";
import { addressKey, addressOf, type Mirror } from "./mirror.ts";
import { createRepair } from "./repair.ts";

/** Always followed. Any other kind is followed once the mirror holds one. */
export const STATE_KINDS = [0, 3, 10002, 10050, 10063, 10123, 30078, 31120, 31123, 31124];
/** A relay can lose events without dropping the connection, so each is compared in full this often. */
const RECHECK_MS = 6 * HOUR * 1000;
const REPAIR_MS = 5 * 60_000;
const MAX_ADDED_RELAY_WAIT_MS = 20_000;

export interface Sync {
  /**
   * Subscribes, or starts over. Resolves once the relays have answered or been silent for `patienceMs`. It also waits
   * for `discovery`, a search for our relay lists, and for the relays that those lists add.
   */
  start(patienceMs: number, discovery?: Promise<void>): Promise<void>;
  /** Whether the relay has ever, even before a restart, sent us all that it holds of this kind. */
  hasHeard(relay: string, kind: number): boolean;
  /**
   * `live`: the mirror has all that the relay holds of this kind, and gets its changes. `loading`: not yet. `away`: the
   * relay is down, refuses, or holds more than can be paged out of it.
   */
  state(relay: string, kind: number): "live" | "loading" | "away";
}

/** `accept` is called with each version that is newer than the mirror's. */
export async function openSync(
  network: Network,
  mirror: Mirror,
  accept: (event: NostrEvent) => Promise<void>,
): Promise<Sync> {
  const { pubkey, transport, storage, outbox, clock, warn, stopping } = network;
  const heard = new Map(await readRows(storage, "heard/", z.array(z.int())));
  const states = new Map<string, "live" | "away">();
  /** The ids that each relay has shown in the catch-up that is under way, and what we held when it began. */
  const rounds = new Map<string, { shown: Set<string>; held: Set<string> }>();
  /** Called when a relay sends a stored event, has caught up or fails. */
  const activity = createListeners<[relay: string]>();
  const own = (): string[] => ownRelayUrls(transport);
  let kinds = STATE_KINDS;
  let watching: Watch | undefined;
  const recheckTimer = timerSlot(clock);
  const repairTimer = timerSlot(clock);
  const repair = createRepair(network, mirror);
  const failed = (error: unknown): void => warn("store", `Could not bring a relay up to date: ${messageOf(error)}`);
  onAbort(stopping, () => {
    recheckTimer.clear();
    repairTimer.clear();
  });

  async function repairRelays(): Promise<void> {
    const live = own().filter((relay) => states.get(relay) === "live");
    await Promise.all(live.map((relay) => repair.check(relay).catch(failed)));
    if (!stopping.aborted) repairTimer.set(REPAIR_MS, repairRelays);
  }

  async function caughtUp(relay: string, whole: boolean): Promise<void> {
    const round = rounds.get(relay);
    rounds.delete(relay);
    states.set(relay, whole ? "live" : "away");
    activity.emit(relay);
    if (whole && heard.get(encodeURIComponent(relay))?.join() !== kinds.join()) {
      heard.set(encodeURIComponent(relay), kinds);
      await storage.write({ [`heard/${encodeURIComponent(relay)}`]: JSON.stringify(kinds) });
    }
    await refill(relay, (id) => Boolean(round?.held.has(id) && !round.shown.has(id)));
  }

  /** Sends the relay, through the outbox, those of the mirror's events that it lacks. */
  async function refill(relay: string, lacks: (id: string) => boolean): Promise<void> {
    const parcels = mirror
      .all()
      .filter((event) => lacks(event.id) && !outbox.isHeld(addressKey(addressOf(event))))
      .map((event) => ({
        events: [event],
        key: `${addressKey(addressOf(event))}@${encodeURIComponent(relay)}`,
        route: { to: "relays" as const, urls: [relay] },
        expires: seconds(clock) + DAY,
      }));
    if (parcels.length > 0) await outbox.add(parcels);
  }

  /** A relay that our own lists led us to may hold the only current state, so it is waited for like the first ones. */
  async function awaitAddedRelays(first: string[], patienceMs: number): Promise<void> {
    const deadline = clock.now() + MAX_ADDED_RELAY_WAIT_MS;
    const isAwaited = (relay: string): boolean => !first.includes(relay) && !states.has(relay);
    while (own().some(isAwaited) && clock.now() < deadline && !stopping.aborted) {
      let stopListening = (): void => {};
      const nextActivity = new Promise<true>((resolve) => {
        stopListening = activity.add((relay) => first.includes(relay) || resolve(true));
      });
      const active = await within(clock, patienceMs, nextActivity);
      stopListening();
      if (!active) return;
    }
  }

  async function start(patienceMs: number, discovery?: Promise<void>): Promise<void> {
    watching?.stop();
    recheckTimer.clear();
    if (stopping.aborted) return;
    const first = own();
    recheckTimer.set(RECHECK_MS, () => void start(0));
    kinds = union([...STATE_KINDS, ...mirror.all().map(({ kind }) => kind)]);
    if (!watching) repairTimer.set(REPAIR_MS, repairRelays);
    watching = watch(
      transport,
      {
        filter(relay) {
          states.delete(relay);
          rounds.set(relay, { shown: new Set(), held: new Set(mirror.all().map(({ id }) => id)) });
          return { authors: [pubkey], kinds };
        },
        wants(event, relay) {
          if (mirror.isNewer(event)) return true;
          repair.saw(relay, event);
          rounds.get(relay)?.shown.add(event.id);
          return false;
        },
        async onEvent(event, { relay, live }) {
          rounds.get(relay)?.shown.add(event.id);
          if (!live) activity.emit(relay);
          await accept(event);
          repair.saw(relay, event);
          // The writer of a live event sends it to all our relays. A stored one may be missing from the others.
          if (live) return;
          for (const { url } of transport.status()) {
            if (url === relay) continue;
            if (rounds.has(url)) rounds.get(url)?.held.add(event.id);
            else if (states.get(url) === "live") await refill(url, (id) => id === event.id);
          }
        },
        onCaughtUp: (relay, whole) => void caughtUp(relay, whole).catch(failed),
        onInterrupted(relay) {
          rounds.delete(relay);
          states.set(relay, "away");
          activity.emit(relay);
        },
      },
      clock,
      patienceMs,
    );
    await Promise.all([watching.settled, discovery && within(clock, patienceMs, discovery)]);
    await awaitAddedRelays(first, patienceMs);
  }

  return {
    start,
    hasHeard: (relay, kind) => heard.get(encodeURIComponent(relay))?.includes(kind) ?? false,
    state: (relay, kind) =>
      states.get(relay) === "away" ? "away" : (kinds.includes(kind) && states.get(relay)) || "loading",
  };
}
