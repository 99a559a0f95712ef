import type { NostrEvent } from "@didactyl/signer-interface";
import { DAY, HOUR, messageOf, onAbort, readRows, seconds, within } from "@didactyl/util";
import * as z from "zod";
import type { Network } from "../network.ts";
import { type Watch, watch } from "../watch.ts";
import { addressKey, addressOf, type Mirror } from "./mirror.ts";
import { createRepair } from "./repair.ts";

/** Always followed. Any other kind is followed once the mirror holds one. */
export const STATE_KINDS = [0, 3, 10002, 10050, 10063, 10123, 30078, 31120, 31123, 31124];
/** A relay can lose events without dropping the connection, so each is compared in full this often. */
const RECHECK_MS = 6 * HOUR * 1000;
const REPAIR_MS = 5 * 60_000;
const LONGEST_NEWCOMER_WAIT_MS = 20_000;

export interface Sync {
  /**
   * Starts following, or starts over. Resolves once the relays have answered or had `patienceMs`, and likewise those
   * that were added meanwhile, as by `discovery`.
   */
  start(patienceMs: number, discovery?: Promise<void>): Promise<void>;
  /** The relay has shown us all it holds of this kind, now or in an earlier life. */
  hasHeard(relay: string, kind: number): boolean;
  /** `live`: the mirror has all that it holds of this kind, and gets its changes. */
  state(relay: string, kind: number): "live" | "loading" | "away";
}

/** Keeps the mirror and the relays level: takes in what is newer there, and sends back what they lack. */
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
  const waiters = new Set<(relay: string) => void>();
  const stir = (relay: string): void => {
    for (const waiter of [...waiters]) waiter(relay);
  };
  const own = (): string[] => transport.status().map(({ url }) => url);
  let kinds = STATE_KINDS;
  let watching: Watch | undefined;
  let cancelRecheck = (): void => {};
  let cancelRepair: (() => void) | undefined;
  const repair = createRepair(network, mirror);
  const failed = (error: unknown): void => warn("store", `Could not bring a relay up to date: ${messageOf(error)}`);
  onAbort(stopping, () => {
    cancelRecheck();
    cancelRepair?.();
  });

  async function repairRelays(): Promise<void> {
    const live = own().filter((relay) => states.get(relay) === "live");
    await Promise.all(live.map((relay) => repair.check(relay).catch(failed)));
    if (!stopping.aborted) cancelRepair = clock.after(REPAIR_MS, repairRelays);
  }

  async function caughtUp(relay: string, whole: boolean): Promise<void> {
    const round = rounds.get(relay);
    rounds.delete(relay);
    states.set(relay, whole ? "live" : "away");
    stir(relay);
    if (whole && heard.get(encodeURIComponent(relay))?.join() !== kinds.join()) {
      heard.set(encodeURIComponent(relay), kinds);
      await storage.write({ [`heard/${encodeURIComponent(relay)}`]: JSON.stringify(kinds) });
    }
    await refill(relay, (id) => Boolean(round?.held.has(id) && !round.shown.has(id)));
  }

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
  async function awaitNewcomers(first: string[], patienceMs: number): Promise<void> {
    const deadline = clock.now() + LONGEST_NEWCOMER_WAIT_MS;
    const isAwaited = (relay: string): boolean => !first.includes(relay) && !states.has(relay);
    while (own().some(isAwaited) && clock.now() < deadline && !stopping.aborted) {
      let waiter = (_: string): void => {};
      const stirred = new Promise<true>((resolve) => {
        waiter = (relay) => first.includes(relay) || resolve(true);
      });
      waiters.add(waiter);
      const active = await within(clock, patienceMs, stirred);
      waiters.delete(waiter);
      if (!active) return;
    }
  }

  async function start(patienceMs: number, discovery?: Promise<void>): Promise<void> {
    watching?.stop();
    cancelRecheck();
    if (stopping.aborted) return;
    const first = own();
    cancelRecheck = clock.after(RECHECK_MS, () => void start(0));
    kinds = [...new Set([...STATE_KINDS, ...mirror.all().map(({ kind }) => kind)])];
    cancelRepair ??= clock.after(REPAIR_MS, repairRelays);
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
          if (!live) stir(relay);
          await accept(event);
          repair.saw(relay, event);
          // Whoever wrote it sends a live one to all relays. A stored one may be missing from the others.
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
          stir(relay);
        },
      },
      clock,
      patienceMs,
    );
    await Promise.all([watching.settled, discovery && within(clock, patienceMs, discovery)]);
    await awaitNewcomers(first, patienceMs);
  }

  return {
    start,
    hasHeard: (relay, kind) => heard.get(encodeURIComponent(relay))?.includes(kind) ?? false,
    state: (relay, kind) =>
      states.get(relay) === "away" ? "away" : (kinds.includes(kind) && states.get(relay)) || "loading",
  };
}
