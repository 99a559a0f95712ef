// The store keeps our own replaceable and addressable events (NIP-01): profile, lists, skills and records. Relays keep
// only the newest version of each, so an edit that starts from a stale or missing copy destroys data. The store
// prevents that, with these parts:
//
// - mirror.ts holds the newest known version of each event, in memory and on disk.
// - sync.ts subscribes to our relays, and repair.ts sends a relay what it lacks.
// - refresh.ts asks the relays before an edit, and refuses if a silent one may hold the only copy of what cannot be
//   merged.
// - reconcile.ts takes versions in. Two that never saw each other (lineage.ts) are merged (merge.ts), and until then no
//   relay is sent either.
// - writer.ts dates and signs a version. The mirror and the outbox get it in one atomic write.
//
// An edit locks its address, refreshes it, applies the change, and writes the result.

import type { NostrEvent } from "@didactyl/signer-interface";
import {
  createListeners,
  DidactylError,
  type KeyedQueue,
  keyedQueue,
  messageOf,
  seconds,
  within,
} from "@didactyl/util";
import { ownRelayUrls } from "../address.ts";
import { hasVersions } from "../events.ts";
import type { Network } from "../network.ts";
import type { Parcel } from "../outbox.ts";
import type { Report } from "../transport.ts";
import { selfCipher } from "./cipher.ts";
import { openHoldings } from "./holdings.ts";
import { lineageOf } from "./lineage.ts";
import { type Address, addressKey, addressOf, openMirror } from "./mirror.ts";
import { policyOf } from "./policy.ts";
import { createReconciler } from "./reconcile.ts";
import { openRefresher } from "./refresh.ts";
import { openRivals } from "./rivals.ts";
import { openSync } from "./sync.ts";
import { createWriter, type Successor, type Writer } from "./writer.ts";

const MERGE_WAIT_MS = 3000;

export interface Body {
  tags: string[][];
  content: string;
}

export interface EditOptions {
  /** The address was made up at random just now, so no relay can hold it. */
  fresh?: boolean;
  /** Accept one relay's word that there is no version. For data whose loss does no harm. */
  anyRelay?: boolean;
  /** Resolve once it is on disk, without waiting for the relays. The report is then empty. */
  background?: boolean;
  /**
   * Accept one relay's word that there is no version, since one that turns up later is merged. That is the default for
   * memory, tasks, history, skills and NIP-51 lists.
   */
  mergeLater?: boolean;
  /** Its place in the relays' queues. */
  priority?: Parcel["priority"];
}

export interface Written extends Report {
  /** The version now in force. */
  event: NostrEvent | undefined;
  changed: boolean;
}

/** Reads and edits our replaceable events. Nothing else may publish them. */
export interface Store {
  /** The local copy, without asking a relay. If it is undefined, a relay may still hold one. */
  peek(address: Address): NostrEvent | undefined;
  list(kind: number): NostrEvent[];
  /** The version in force, or undefined if there is none. Rejects if a silent relay may hold one. */
  read(address: Address, options?: EditOptions): Promise<NostrEvent | undefined>;
  /**
   * Applies `change` to the version in force. It gives the new body, keeping what it does not understand, or
   * undefined to leave things as they are. It may be called again if another runtime writes meanwhile.
   */
  edit(
    address: Address,
    change: (current: NostrEvent | undefined) => Body | undefined | Promise<Body | undefined>,
    options?: EditOptions,
  ): Promise<Written>;
  /**
   * Notes that the versions dated up to `until`, by default the one in force, were deleted. None of them is sent to
   * the relays again, or taken back from a stale one.
   */
  forget(address: Address, until?: number): Promise<void>;
  /** Hears of each new version, ours or another runtime's. */
  onChange(listener: (event: NostrEvent) => void): () => void;
}

export interface OpenStore extends Store {
  /**
   * Subscribes to our relays. Resolves once they, and any that our relay lists turn out to name, have sent what they
   * hold or been silent for `patienceMs`.
   */
  sync(patienceMs: number): Promise<void>;
  /** Whether a relay has shown what it holds, now or before a restart, and no new one is still loading. */
  isHeard(): boolean;
  untilHeard(): Promise<void>;
  /**
   * Versions of the history's records that lost to one that had never seen them. `onChange` tells of new ones. No relay
   * is sent the winner until they are released.
   */
  displaced(): NostrEvent[];
  /** Call it once what a displaced version holds is safe elsewhere. */
  release(event: NostrEvent): Promise<void>;
  /** Resolves once no edit is under way. */
  idle: KeyedQueue["idle"];
}

/**
 * Loads the store from the network's storage. Pass `newKey` for a key that was just generated: no relay can hold older
 * events of it, so a silent relay never blocks an edit. That is remembered across restarts.
 *
 * @example
 * const store = await openStore(network);
 * await store.sync(3000);
 * await store.edit({ kind: 3 }, (current) => ({
 *   tags: [...(current?.tags ?? []), ["p", friend]],
 *   content: current?.content ?? "",
 * }));
 */
export async function openStore(network: Network, newKey = false): Promise<OpenStore> {
  const { transport, storage, outbox, clock, warn, stopping } = network;
  const [mirror, rivals, holdings] = await Promise.all([
    openMirror(storage),
    openRivals(storage),
    openHoldings(storage),
  ]);
  const locks = keyedQueue();
  const changed = createListeners<[NostrEvent]>();
  const writer = createWriter(network, mirror, holdings);
  const sync = await openSync(network, { mirror, holdings, take, maySend, beforeRefill: redate });
  const refresher = await openRefresher(network, { mirror, sync, take, newKey });
  const reconciler = createReconciler(network, {
    mirror,
    rivals,
    locks,
    commit: async (address, next) => Boolean(await commit(address, next)),
    announce: changed.emit,
    onSettled: sendWhatWaited,
  });
  /** Addresses whose version was signed again since the clock was last set. Once is enough, whatever relays say. */
  const redated = new Set<string>();

  function take(event: NostrEvent, relays: string[]): Promise<void> {
    const address = addressOf(event);
    const ours = mirror.get(address);
    const own = relays.filter((relay) => ownRelayUrls(transport).includes(relay));
    mirror.notePublished(address, event.created_at);
    // We took it in before, and so ours accounts for it, even if another program has dropped the lineage since.
    const isKnown = ownRelayUrls(transport).some((relay) => holdings.had(relay, event));
    if (ours && isKnown && !mirror.isNewer(event)) return Promise.resolve();
    return reconciler.take(event, {
      isFamiliar: own.length > 0 && own.every((relay) => sync.hasHeard(relay, event.kind)),
      heldOurs: ours !== undefined && own.every((relay) => holdings.had(relay, ours)),
    });
  }

  /** What can be merged goes to a relay only once that relay's own version has been read, and merged. */
  async function maySend(event: NostrEvent, relay: string, mustAsk = false): Promise<boolean> {
    const address = addressOf(event);
    if (!policyOf(address, event.tags)) return true;
    const isRead = (!mustAsk && sync.state(relay, event.kind) === "live") || (await refresher.askOne(address, relay));
    return isRead && rivals.of(address).length === 0;
  }

  function sendWhatWaited(): void {
    outbox.retry();
    sync.refill();
  }

  async function commit(address: Address, next: Successor): ReturnType<Writer["write"]> {
    const written = await writer.write(address, next);
    if (!written) return undefined;
    // Another runtime's version may have come in while ours was being saved.
    if (mirror.get(address) !== next.current)
      await reconciler.take(written.event, { isFamiliar: true, heldOurs: false });
    else {
      mirror.set(written.event);
      changed.emit(written.event);
    }
    return written;
  }

  /** Makes one edit. Gives a function that waits for the relays, so that the caller can release the lock first. */
  async function write(
    address: Address,
    change: Parameters<Store["edit"]>[1],
    options: EditOptions,
  ): Promise<() => Promise<Written>> {
    const policy = policyOf(address);
    if (options.fresh) refresher.markFresh(address);
    else if (!writer.isUnseen(address)) await refresher.refresh(address, { ...options, writing: true });
    for (;;) {
      stopping.throwIfAborted();
      await reconciler.settle(address);
      const current = mirror.get(address);
      const body = await change(current);
      if (!body) return async () => ({ event: current, changed: false, answered: [], failed: [] });
      const marks =
        current && policy && !["whole", "owner", "words"].includes(policy)
          ? await (await import("./merge.ts")).marksAfter(selfCipher(network), policy, current, body, seconds(clock))
          : "";
      const written = await commit(address, { body, current, marks, priority: options.priority });
      if (!written) continue;
      redated.delete(addressKey(address));
      return async () => {
        const report = options.background ? { answered: [], failed: [] } : await written.report();
        if (mirror.get(address) === written.event)
          for (const relay of report.answered) holdings.saw(relay, written.event);
        return { event: written.event, changed: true, ...report };
      };
    }
  }

  /** Signs again, with today's date, the versions that a wrong clock dated and that no relay took. */
  async function redate(): Promise<void> {
    // A claim to be the active runtime must not be made anew on the quiet.
    const addresses = mirror
      .all()
      .filter(writer.isMisdated)
      .map(addressOf)
      .filter((address) => address.d !== "didactyl/presence" && !redated.has(addressKey(address)));
    for (const address of addresses) {
      await locks
        .run(addressKey(address), async () => {
          await refresher.refresh(address, {});
          await reconciler.settle(address);
          const current = mirror.get(address);
          if (!current || !writer.isMisdated(current)) return;
          await commit(address, { body: current, current, marks: lineageOf(current).marks });
          redated.add(addressKey(address));
        })
        .catch((error) => stopping.aborted || warn("store", `A version keeps its wrong date. ${messageOf(error)}`));
    }
  }

  outbox.guardWith(maySend);
  network.onClockJump(() => {
    redated.clear();
    void redate();
  });

  return {
    peek: mirror.get,
    list: (kind) => mirror.all().filter((event) => event.kind === kind),
    forget: mirror.forget,
    idle: locks.idle,
    isHeard: sync.isHeard,
    untilHeard: sync.untilHeard,
    displaced: () => rivals.all().flatMap(({ event, displaced }) => (displaced ? [event] : [])),
    async release(event) {
      await rivals.remove(event);
      sendWhatWaited();
    },
    async sync(patienceMs) {
      await sync.start(patienceMs, refresher.findLists());
      if (rivals.all().length > 0) await within(clock, patienceMs, reconciler.settleAll());
    },
    async read(address, options = {}) {
      const states = transport.status().map(({ url }) => sync.state(url, address.kind));
      const isCurrent = states.length > 0 && states.every((state) => state === "live");
      if (!isCurrent && (!mirror.get(address) || states.includes("loading"))) await refresher.refresh(address, options);
      // It may be called from within an edit, which holds the lock that the merge needs. So the wait has an end.
      if (rivals.of(address).length > 0) await within(clock, MERGE_WAIT_MS, reconciler.settleAll());
      return mirror.get(address);
    },
    async edit(address, change, options = {}) {
      if (!hasVersions(address)) {
        throw new DidactylError("bad_kind", `Kind ${address.kind} is not replaceable.`);
      }
      return (await locks.run(addressKey(address), () => write(address, change, options)))();
    },
    onChange: (listener) =>
      changed.add((event) => {
        try {
          listener(event);
        } catch (error) {
          warn("store", messageOf(error));
        }
      }),
  };
}
