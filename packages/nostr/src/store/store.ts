import type { NostrEvent } from "@didactyl/signer-interface";
import { DidactylError, type KeyedQueue, keyedQueue, messageOf, pause, seconds } from "@didactyl/util";
import { isAddressableKind, isReplaceableKind } from "nostr-tools/kinds";
import type { Network } from "../network.ts";
import type { Report } from "../transport.ts";
import { DIRECTORY_KINDS, openInquiry } from "./inquiry.ts";
import { type Address, addressKey, openMirror } from "./mirror.ts";
import { openSync } from "./sync.ts";

/** A version dated further ahead than this is held back, and later edits merge into it. */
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
  /** Losing a version does no harm, so one relay's word that it is absent is enough. */
  anyRelay?: boolean;
  /** Resolve once it is on disk, without waiting for the relays. The report is then empty. */
  background?: boolean;
}

export interface Written extends Report {
  /** The version now in force. */
  event: NostrEvent | undefined;
  changed: boolean;
}

/** The one writer of our replaceable events. */
export interface Store {
  /** What the mirror holds. Undefined does not mean absent. */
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
  /** Follows the relays. Resolves once they, and any that our lists turn out to name, have answered or had `patienceMs`. */
  sync(patienceMs: number): Promise<void>;
  /** Resolves once no edit is under way. */
  idle: KeyedQueue["idle"];
}

/** `newKey` says that the key was just made, and is remembered. */
export async function openStore(network: Network, newKey = false): Promise<OpenStore> {
  const { signer, transport, storage, outbox, clock, warn, stopping } = network;
  const mirror = await openMirror(storage);
  const sync = await openSync(network, mirror, accept);
  const inquiry = await openInquiry(network, { mirror, sync, accept, newKey });
  const queue = keyedQueue();
  const listeners = new Set<(event: NostrEvent) => void>();
  /** The id of our last version of each address. */
  const written = new Map<string, string>();

  function announce(event: NostrEvent): void {
    for (const listener of listeners) {
      try {
        listener(event);
      } catch (error) {
        warn("store", messageOf(error));
      }
    }
  }

  async function accept(event: NostrEvent): Promise<void> {
    if (!mirror.isNewer(event)) return;
    mirror.set(event);
    // Announced at once, so that whoever finds a relay list in the mirror also finds its relays in use.
    const saved = storage.write(mirror.row(event));
    announce(event);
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

  async function write(
    address: Address,
    change: Parameters<Store["edit"]>[1],
    options: EditOptions,
  ): Promise<() => Promise<Written>> {
    const { kind, d = "" } = address;
    const key = addressKey(address);
    // Another runtime's version may have replaced the one that is held back, and relays have seen that one.
    const isUnseen = (): boolean => outbox.isHeld(key) && mirror.get(address)?.id === written.get(key);
    if (options.fresh) inquiry.madeUp(address);
    else if (!isUnseen()) await inquiry.refresh(address, { ...options, writing: true });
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
      announce(event);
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
    sync: (patienceMs) => sync.start(patienceMs, inquiry.findLists()),
    idle: queue.idle,
    async read(address, options = {}) {
      const states = transport.status().map(({ url }) => sync.state(url, address.kind));
      const level = states.length > 0 && states.every((state) => state === "live");
      if (!level && (!mirror.get(address) || states.includes("loading"))) await inquiry.refresh(address, options);
      return mirror.get(address);
    },
    async edit(address, change, options = {}) {
      if (!isReplaceableKind(address.kind) && !isAddressableKind(address.kind)) {
        throw new DidactylError("bad_kind", `Kind ${address.kind} is not replaceable.`);
      }
      return (await queue.run(addressKey(address), () => write(address, change, options)))();
    },
    onChange(listener) {
      listeners.add(listener);
      return () => listeners.delete(listener);
    },
  };
}
