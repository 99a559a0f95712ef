// Keeps the mirror and our relays in step, by one NIP-01 subscription to our own events.
//
// A relay sends all that it holds at the start, and every six hours. After a reconnect it sends only what is dated since
// it last answered, and is asked for a sample of the rest. Each version that differs from the mirror's goes to the
// store. Once the relay has sent everything, it is sent what it lacks (repair.ts).
//
// The kinds that each relay has shown in full are saved, so that refresh.ts can tell "there is no such event" from "the
// relay that has it has not answered yet".

import type { NostrEvent } from "@didactyl/signer-interface";
import {
  createListeners,
  HOUR,
  MINUTE,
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
import { addressOf } from "./mirror.ts";
import { createRepair, type RepairParts } from "./repair.ts";

/** Always followed. Any other kind is followed once the mirror holds one. */
export const STATE_KINDS = [0, 3, 10002, 10050, 10063, 10123, 30078, 31120, 31123, 31124];
/** Each relay is compared in full this often, which also finds what a slow clock wrote while it was away. */
const RECHECK_MS = 6 * HOUR * 1000;
const REPAIR_MS = 5 * 60_000;
/** A reconnect looks this much further back than the gap, for writers whose clocks are a little slow. */
const OVERLAP_SECONDS = 2 * MINUTE;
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
  /** Whether some relay has sent what it holds, even before a restart, and no other is at it for the first time. */
  isHeard(): boolean;
  untilHeard(): Promise<void>;
  /** Sends every relay that is live what it lacks. */
  refill(): void;
}

interface Parts extends RepairParts {
  /** With `mustAsk`, the relay is asked for its version even though it is live. */
  maySend(event: NostrEvent, relay: string, mustAsk?: boolean): Promise<boolean>;
  /** Gets each version that is not the mirror's, with the relays on which it may have been found. */
  take(event: NostrEvent, relays: string[]): Promise<void>;
  /** Called when a relay has caught up, and at each routine check. */
  beforeRefill(): Promise<void>;
}

export async function openSync(network: Network, parts: Parts): Promise<Sync> {
  const { pubkey, transport, storage, clock, warn, stopping } = network;
  const { mirror, holdings, take } = parts;
  const heard = new Map(await readRows(storage, "heard/", z.array(z.int())));
  const states = new Map<string, "live" | "away">();
  /** For each relay, a time at which it was answering and we had all that it held. */
  const levelAt = new Map<string, number>();
  /** Relays that have caught up since the start, be it in part. */
  const shown = new Set<string>();
  /** When each catch-up that is under way began. */
  const rounds = new Map<string, number>();
  /** Relays whose last catch-up left out what is old, and so perhaps what a slow clock wrote during the gap. */
  const readInPart = new Set<string>();
  /** Called when a relay sends a stored event, has caught up or fails. */
  const activity = createListeners<[relay: string]>();
  const own = (): string[] => ownRelayUrls(transport);
  let kinds = STATE_KINDS;
  let watching: Watch | undefined;
  const recheckTimer = timerSlot(clock);
  const repairTimer = timerSlot(clock);
  const repair = createRepair(network, {
    ...parts,
    maySend: (event, relay) => parts.maySend(event, relay, readInPart.has(relay)),
  });
  const failed = (error: unknown): void => warn("store", `Could not bring a relay up to date: ${messageOf(error)}`);
  onAbort(stopping, () => {
    recheckTimer.clear();
    repairTimer.clear();
  });

  const live = (): string[] => own().filter((relay) => states.get(relay) === "live");

  function isHeard(): boolean {
    const hasShown = (relay: string): boolean => shown.has(relay) || heard.has(encodeURIComponent(relay));
    return own().some(hasShown) && own().every((relay) => hasShown(relay) || states.has(relay));
  }

  function refill(): void {
    for (const relay of live()) repair.refill(relay).catch(failed);
  }

  /** Asks for a sample of what the relay held, and if that is gone, reads all that it holds now. */
  async function check(relay: string, thorough: boolean): Promise<void> {
    const began = seconds(clock);
    const outcome = await repair.check(relay, thorough);
    if (outcome === "kept" && !thorough && states.get(relay) === "live") levelAt.set(relay, began);
    if (outcome !== "lost") return;
    const { events, answered } = await transport.query([{ authors: [pubkey], kinds }], { relays: [relay], page: true });
    for (const event of events) await take(event, [relay]);
    if (answered.length === 0) return void levelAt.delete(relay);
    holdings.clear(relay);
    for (const event of events) holdings.saw(relay, event);
  }

  async function repairRelays(): Promise<void> {
    const repairOne = (relay: string): Promise<void> =>
      check(relay, false).then(() => void repair.refill(relay, true).catch(failed));
    if (live().length > 0) await parts.beforeRefill();
    await Promise.all(live().map((relay) => repairOne(relay).catch(failed)));
    if (!stopping.aborted) repairTimer.set(REPAIR_MS, repairRelays);
  }

  async function caughtUp(relay: string, whole: boolean): Promise<void> {
    const began = rounds.get(relay);
    rounds.delete(relay);
    states.set(relay, whole ? "live" : "away");
    shown.add(relay);
    activity.emit(relay);
    if (whole && began) levelAt.set(relay, began);
    if (whole && heard.get(encodeURIComponent(relay))?.join() !== kinds.join()) {
      heard.set(encodeURIComponent(relay), kinds);
      await storage.write({ [`heard/${encodeURIComponent(relay)}`]: JSON.stringify(kinds) });
    }
    if (readInPart.has(relay)) await check(relay, true);
    await parts.beforeRefill();
    // What this relay has shown may be missing from the others.
    for (const each of live()) repair.refill(each, each !== relay).catch(failed);
    if (!whole) await repair.refill(relay);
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
    levelAt.clear();
    recheckTimer.set(RECHECK_MS, () => void start(0));
    kinds = union([...STATE_KINDS, ...mirror.all().map(({ kind }) => kind)]);
    if (!watching) repairTimer.set(REPAIR_MS, repairRelays);
    watching = watch(
      transport,
      {
        filter(relay) {
          states.delete(relay);
          if ((levelAt.get(relay) ?? Number.POSITIVE_INFINITY) <= seconds(clock)) readInPart.add(relay);
          else {
            readInPart.delete(relay);
            levelAt.delete(relay);
            holdings.clear(relay);
          }
          rounds.set(relay, seconds(clock));
          return { authors: [pubkey], kinds };
        },
        storedSince(relay) {
          const at = levelAt.get(relay);
          return at && Math.max(0, at - OVERLAP_SECONDS);
        },
        wants(event, relay) {
          if (mirror.get(addressOf(event))?.id !== event.id) return true;
          holdings.saw(relay, event);
          return false;
        },
        async onEvent(event, { relay, live }) {
          if (!live) activity.emit(relay);
          await take(event, [relay]);
          holdings.saw(relay, event);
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

  // Times that were noted by a clock that ran ahead would hide what is written from now on.
  network.onClockJump((ms) => ms < 0 && levelAt.clear());

  return {
    start,
    refill,
    isHeard,
    untilHeard: () =>
      new Promise((resolve) => {
        if (isHeard()) return resolve();
        const stopListening = activity.add(() => {
          if (!isHeard()) return;
          stopListening();
          resolve();
        });
      }),
    hasHeard: (relay, kind) => heard.get(encodeURIComponent(relay))?.includes(kind) ?? false,
    state: (relay, kind) =>
      states.get(relay) === "away" ? "away" : (kinds.includes(kind) && states.get(relay)) || "loading",
  };
}
