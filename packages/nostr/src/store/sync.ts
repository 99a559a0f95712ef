import type { NostrEvent } from "@didactyl/signer-interface";
import * as z from "zod";
import { DAY, HOUR, seconds } from "../clock.ts";
import type { Network } from "../network.ts";
import { readRows } from "../runtime.ts";
import { reasonOf } from "../warning.ts";
import { type Watch, watch } from "../watch.ts";
import { addressKey, addressOf, type Mirror } from "./mirror.ts";

/** Always followed. Any other kind is followed once the mirror holds one. */
const STATE_KINDS = [0, 3, 10002, 10050, 10063, 10123, 30078, 31120, 31123, 31124];
/** A relay can lose events without dropping the connection, so each is compared again this often. */
const RECHECK_MS = 6 * HOUR * 1000;

export interface Sync {
  /** Starts following, or starts over. Resolves once the relays have answered or had `patienceMs`. */
  start(patienceMs: number): Promise<void>;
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
  let kinds = STATE_KINDS;
  let watching: Watch | undefined;
  let cancelRecheck = (): void => {};
  stopping.addEventListener("abort", () => cancelRecheck());

  async function caughtUp(relay: string, whole: boolean): Promise<void> {
    const round = rounds.get(relay);
    rounds.delete(relay);
    states.set(relay, whole ? "live" : "away");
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

  function start(patienceMs: number): Promise<void> {
    watching?.stop();
    cancelRecheck();
    if (stopping.aborted) return Promise.resolve();
    cancelRecheck = clock.after(RECHECK_MS, () => void start(0));
    kinds = [...new Set([...STATE_KINDS, ...mirror.all().map(({ kind }) => kind)])];
    const failed = (error: unknown): void => warn("store", `Could not bring a relay up to date: ${reasonOf(error)}`);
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
          rounds.get(relay)?.shown.add(event.id);
          return false;
        },
        async onEvent(event, { relay, live }) {
          rounds.get(relay)?.shown.add(event.id);
          await accept(event);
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
        },
      },
      clock,
      patienceMs,
    );
    return watching.settled;
  }

  return {
    start,
    hasHeard: (relay, kind) => heard.get(encodeURIComponent(relay))?.includes(kind) ?? false,
    state: (relay, kind) =>
      states.get(relay) === "away" ? "away" : (kinds.includes(kind) && states.get(relay)) || "loading",
  };
}
