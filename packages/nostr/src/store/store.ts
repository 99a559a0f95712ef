// The store keeps our own replaceable and addressable events (NIP-01): profile, lists, skills and records. Relays keep
// only the newest version of each, so an edit that starts from a stale or missing copy destroys data. The store
// prevents that, with four parts:
//
// - mirror.ts holds the newest known version of each event, in memory and on disk.
// - sync.ts subscribes to our relays, takes newer versions in, and sends back those that a relay lacks.
// - repair.ts checks now and then that a connected relay still has them.
// - refresh.ts asks the relays before an edit, and refuses if a silent one may hold the only copy.
//
// An edit locks its address, refreshes it, applies the change, and signs a version dated after the last one. The mirror
// and the outbox get that version in one atomic write.

import type { NostrEvent } from "@didactyl/signer-interface";
import { createListeners, DidactylError, type KeyedQueue, keyedQueue, messageOf, pause, seconds } from "@didactyl/util";
import { isAddressableKind } from "nostr-tools/kinds";
import { hasVersions } from "../events.ts";
import type { Network } from "../network.ts";
import type { Report } from "../transport.ts";
import { type Address, addressKey, openMirror } from "./mirror.ts";
import { DIRECTORY_KINDS, openRefresher } from "./refresh.ts";
import { openSync } from "./sync.ts";

/**
 * Each version is dated at least a second after the last, so quick edits run ahead of the clock, which relays limit. A
 * version dated further ahead than this is held in the outbox, and later edits replace it there.
 */
const MAX_LEAD_SECONDS = 50;
/** How long a write waits for our clock to pass a version that another runtime dated ahead. */
const MAX_WAIT_SECONDS = 20;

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
  const { signer, transport, storage, outbox, clock, warn, stopping } = network;
  const mirror = await openMirror(storage);
  const sync = await openSync(network, mirror, accept);
  const refresher = await openRefresher(network, { mirror, sync, accept, newKey });
  const queue = keyedQueue();
  const changed = createListeners<[NostrEvent]>();
  /** The id of our last version of each address. */
  const written = new Map<string, string>();

  async function accept(event: NostrEvent): Promise<void> {
    if (!mirror.isNewer(event)) return;
    mirror.set(event);
    // Listeners run before the write ends, so that the relays of a new relay list are in use as soon as the mirror
    // shows it.
    const saved = storage.write(mirror.row(event));
    changed.emit(event);
    await saved;
  }

  async function dateAfter(previous: number, merging: boolean): Promise<number> {
    // No relay has seen a version that is held back, so its successor can take its date.
    const earliest = previous + (merging ? 0 : 1);
    const wait = earliest - seconds(clock) - (MAX_LEAD_SECONDS + 5);
    if (wait > MAX_WAIT_SECONDS) {
      const date = new Date(Math.min(earliest, 8e12) * 1000).toISOString();
      throw new DidactylError(
        "clock_ahead",
        `Nothing was changed: the current version is dated ${date}, ahead of this clock. Check both clocks.`,
      );
    }
    if (wait > 0) await pause(clock, wait * 1000, stopping);
    return Math.max(seconds(clock), earliest);
  }

  /** Makes one edit. Gives a function that waits for the relays, so that the caller can release the lock first. */
  async function write(
    address: Address,
    change: Parameters<Store["edit"]>[1],
    options: EditOptions,
  ): Promise<() => Promise<Written>> {
    const { kind, d = "" } = address;
    const key = addressKey(address);
    // Whether the mirror's version is our own, still held in the outbox. If another runtime's version has replaced it,
    // relays have seen that one.
    const isUnseen = (): boolean => outbox.isHeld(key) && mirror.get(address)?.id === written.get(key);
    if (options.fresh) refresher.markFresh(address);
    else if (!isUnseen()) await refresher.refresh(address, { ...options, writing: true });
    for (;;) {
      stopping.throwIfAborted();
      const current = mirror.get(address);
      const body = await change(current);
      if (!body) return async () => ({ event: current, changed: false, answered: [], failed: [] });
      const merging = isUnseen();
      const created_at = await dateAfter(current?.created_at ?? mirror.deletedUntil(address), merging);
      const tags = isAddressableKind(kind) ? [["d", d], ...body.tags.filter(([name]) => name !== "d")] : body.tags;
      const event = await signer.signEvent({ kind, created_at, tags, content: body.content }, stopping);
      if (mirror.get(address) !== current || merging !== isUnseen()) continue;
      const route = { to: DIRECTORY_KINDS.includes(kind) ? "directory" : "own" } as const;
      const parcel = { key, events: [event], route, insist: true, notBefore: created_at - MAX_LEAD_SECONDS };
      const { report } = await outbox.add([parcel], mirror.row(event));
      written.set(key, event.id);
      if (mirror.get(address) === current || mirror.isNewer(event)) mirror.set(event);
      changed.emit(event);
      return async () => ({
        event,
        changed: true,
        ...(options.background ? { answered: [], failed: [] } : await report()),
      });
    }
  }

  return {
    peek: mirror.get,
    list: (kind) => mirror.all().filter((event) => event.kind === kind),
    forget: mirror.forget,
    sync: (patienceMs) => sync.start(patienceMs, refresher.findLists()),
    idle: queue.idle,
    async read(address, options = {}) {
      const states = transport.status().map(({ url }) => sync.state(url, address.kind));
      const isCurrent = states.length > 0 && states.every((state) => state === "live");
      if (!isCurrent && (!mirror.get(address) || states.includes("loading"))) await refresher.refresh(address, options);
      return mirror.get(address);
    },
    async edit(address, change, options = {}) {
      if (!hasVersions(address)) {
        throw new DidactylError("bad_kind", `Kind ${address.kind} is not replaceable.`);
      }
      return (await queue.run(addressKey(address), () => write(address, change, options)))();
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
