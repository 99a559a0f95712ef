// Finds which relays a person uses: their read and write relays (NIP-65, kind 10002) and their DM relays (NIP-17, kind
// 10050).
//
// The admins' lists, follows (NIP-02, kind 3), mutes and search relays (NIP-51) are subscribed to and saved, so they are
// known at the next start even if no relay answers. Anyone else's lists are fetched on demand and cached for a few
// minutes.

import { eventSchema, type NostrEvent } from "@didactyl/signer-interface";
import { DidactylError, elapsed, onAbort, readRows, seconds, timerSlot, union } from "@didactyl/util";
import QuickLRU from "quick-lru";
import { ownRelayUrls, relayUrls } from "./address.ts";
import { MAX_CLOCK_SKEW, newestFirst, tagValues } from "./events.ts";
import type { Runtime } from "./runtime.ts";
import { type Watch, watch } from "./watch.ts";

const FOLLOWS = 3;
const MUTE_LIST = 10000;
const RELAY_LIST = 10002;
const SEARCH_LIST = 10007;
const INBOX_LIST = 10050;
const CACHE_MS = 5 * 60_000;
/** How long "this person has no DM relays" is cached if a relay that might hold the list did not answer. */
const UNSURE_CACHE_MS = 10_000;
/** How often we look whether our clock has caught up with a list that was dated ahead of it. */
const CLOCK_CHECK_MS = 10_000;
/** Relays used from one list. NIP-65 asks for 2 to 4, and a list may be hostile. */
const MAX_LISTED = 8;

export interface RelayLists {
  /** Kind 10050: where they take gift wraps. */
  inbox: string[];
  /** Kind 10002. */
  read: string[];
  write: string[];
}

/** Looks up people's relay lists, and keeps the admins' lists and follows current. */
export interface Directory {
  /** Our relays and the lookup relays. */
  searched(): string[];
  /** Rejects if no relay answered, since "no list" would send a message to the wrong place. */
  listsOf(pubkey: string): Promise<RelayLists>;
  /** Whom the admins follow. */
  follows(): ReadonlySet<string>;
  /** Each admin's newest follow list, mute list or list of relays of this kind. */
  adminLists(kind: number): NostrEvent[];
  /** Where NIP-50 searches go: the relays that the settings name, or else those on the admins' kind 10007 lists. */
  searchRelays(): string[];
  /** Says where to read that setting. */
  setSearchRelays(configured: () => string[] | undefined): void;
  /** The relays that the admins' lists name. */
  adminRelays(): RelayLists;
  /** Whether the config or an admin's list names this relay. */
  trusts(relay: string): boolean;
  /**
   * Subscribes to these people's lists. Resolves once they have arrived, or the relays were silent for `patienceMs`.
   */
  setAdmins(pubkeys: string[], patienceMs: number): Promise<void>;
}

/**
 * The relays named by the newest kind 10002 and 10050 among one person's events.
 *
 * @example
 * const { events } = await transport.query([{ authors: [pubkey], kinds: [10002, 10050] }]);
 * const { inbox, read, write } = relayListsIn(events);
 */
export function relayListsIn(events: NostrEvent[], max = MAX_LISTED): RelayLists {
  const sorted = events.toSorted(newestFirst);
  const tagsOf = (wanted: number): string[][] => sorted.find(({ kind }) => kind === wanted)?.tags ?? [];
  const marked = (marker: string): string[] =>
    tagsOf(RELAY_LIST).flatMap(([name, url, mark]) => (name === "r" && url && (!mark || mark === marker) ? [url] : []));
  const first = (urls: string[]): string[] => relayUrls(urls.slice(0, 100)).slice(0, max);
  return {
    inbox: first(tagValues({ tags: tagsOf(INBOX_LIST) }, "relay")),
    read: first(marked("read")),
    write: first(marked("write")),
  };
}

export async function openDirectory(
  runtime: Runtime,
  lookupRelays: string[],
  onChange: () => void,
): Promise<Directory> {
  const { transport, storage, clock } = runtime;
  const kept = new Map(await readRows(storage, "people/", eventSchema));
  const cache = new QuickLRU<string, { until: number; lists: Promise<RelayLists> }>({ maxSize: 100 });
  let admins: string[] = [];
  let follows = new Set<string>();
  let adminRelays: RelayLists = { inbox: [], read: [], write: [] };
  let watching: Watch | undefined;
  let watchedOn = "";
  let heard = false;
  let configuredSearch = (): string[] | undefined => undefined;
  const clockCheck = timerSlot(clock);
  onAbort(runtime.stopping, clockCheck.clear);

  const searched = (): string[] => relayUrls([...ownRelayUrls(transport), ...lookupRelays]);
  const eventsOf = (pubkey: string): NostrEvent[] =>
    [FOLLOWS, RELAY_LIST, INBOX_LIST].flatMap((kind) => kept.get(`${pubkey}/${kind}`) ?? []);
  const adminLists = (kind: number): NostrEvent[] => admins.flatMap((admin) => kept.get(`${admin}/${kind}`) ?? []);
  const searchRelays = (): string[] => {
    const urls = configuredSearch() ?? adminLists(SEARCH_LIST).flatMap((list) => tagValues(list, "relay"));
    return relayUrls(urls.slice(0, 100)).slice(0, MAX_LISTED);
  };
  const isCurrent = ({ created_at }: NostrEvent): boolean => created_at <= seconds(clock) + MAX_CLOCK_SKEW;

  /** Derives the follows and the admins' relays from the saved events. */
  function recompute(): void {
    const followed = admins.flatMap((admin) => tagValues(kept.get(`${admin}/${FOLLOWS}`) ?? { tags: [] }, "p"));
    follows = new Set(followed.filter((key) => /^[0-9a-f]{64}$/.test(key)));
    const lists = admins.map((admin) => relayListsIn(eventsOf(admin)));
    const all = (name: keyof RelayLists): string[] => union(...lists.map((each) => each[name]));
    adminRelays = { inbox: all("inbox"), read: all("read"), write: all("write") };
  }

  function isNewer(event: NostrEvent): boolean {
    const held = kept.get(`${event.pubkey}/${event.kind}`);
    return isCurrent(event) && (!held || newestFirst(event, held) < 0);
  }

  /** A list from the future may only show that our clock is not set yet. Once it is, the lists are fetched again. */
  function awaitDateOf(event: NostrEvent): void {
    clockCheck.set(CLOCK_CHECK_MS, () => (isCurrent(event) ? subscribe(0) : awaitDateOf(event)));
  }

  /** The admins' own write relays are watched too, as that is where their clients put a changed list. */
  function subscribe(patienceMs: number): void {
    const before = watching;
    const alsoOn = [...lookupRelays, ...adminRelays.write.slice(0, 3)];
    const authors = admins;
    watchedOn = alsoOn.join();
    watching = watch(
      transport,
      {
        alsoOn,
        filter: () => ({ authors, kinds: [FOLLOWS, MUTE_LIST, RELAY_LIST, SEARCH_LIST, INBOX_LIST] }),
        wants: (event) => isNewer(event) || (!isCurrent(event) && !clockCheck.isSet()),
        async onEvent(event) {
          if (!isCurrent(event) && !runtime.stopping.aborted) awaitDateOf(event);
          if (!isNewer(event)) return;
          kept.set(`${event.pubkey}/${event.kind}`, event);
          recompute();
          await storage.write({ [`people/${event.pubkey}/${event.kind}`]: JSON.stringify(event) });
          if (watchedOn !== [...lookupRelays, ...adminRelays.write.slice(0, 3)].join()) subscribe(patienceMs);
          onChange();
        },
        onCaughtUp() {
          heard = true;
        },
      },
      clock,
      patienceMs,
    );
    before?.stop();
  }

  /** Waits for the subscription to catch up, and for any that replaces it meanwhile. */
  async function settled(): Promise<void> {
    for (let current: Watch | undefined; current !== watching; await current?.settled) current = watching;
  }

  async function lookUp(pubkey: string): Promise<RelayLists> {
    const filter = { authors: [pubkey], kinds: [RELAY_LIST, INBOX_LIST] };
    const { events, answered, failed } = await transport.query([filter], { relays: searched() });
    if (answered.length === 0 && events.length === 0) {
      const reasons = failed.map(({ relay, reason }) => `${relay}: ${reason}`);
      throw new DidactylError("no_relay", `No relay answered (${reasons.join("; ")}).`);
    }
    const lists = relayListsIn(events.filter(isCurrent));
    if (failed.length > 0 && lists.inbox.length === 0) {
      cache.set(pubkey, { until: elapsed(clock) + UNSURE_CACHE_MS, lists: Promise.resolve(lists) });
    }
    return lists;
  }

  return {
    searched,
    adminLists,
    searchRelays,
    setSearchRelays(configured) {
      configuredSearch = configured;
    },
    follows: () => follows,
    adminRelays: () => adminRelays,
    trusts: (relay) =>
      [lookupRelays, searchRelays(), ...Object.values(adminRelays)].some((urls) => urls.includes(relay)),
    async listsOf(pubkey) {
      if (admins.includes(pubkey)) {
        if (!kept.has(`${pubkey}/${INBOX_LIST}`)) await settled();
        if (heard || kept.has(`${pubkey}/${INBOX_LIST}`)) return relayListsIn(eventsOf(pubkey));
      }
      const cached = cache.get(pubkey);
      if (cached && elapsed(clock) < cached.until) return cached.lists;
      const lists = lookUp(pubkey);
      cache.set(pubkey, { until: elapsed(clock) + CACHE_MS, lists });
      lists.catch(() => cache.delete(pubkey));
      return lists;
    },
    setAdmins(pubkeys, patienceMs) {
      if (pubkeys.join() !== admins.join()) {
        admins = pubkeys;
        heard = false;
        recompute();
        if (admins.length > 0) subscribe(patienceMs);
        onChange();
      }
      return settled();
    },
  };
}
