import type { NostrEvent } from "@didactyl/signer-interface";
import { DidactylError, isPrivateHost, keyedQueue, readKey, union } from "@didactyl/util";
import * as z from "zod";
import { ownRelayUrls, parseRelayUrl, relayUrls } from "../address.ts";
import { relayListsIn } from "../directory.ts";
import type { Network } from "../network.ts";
import { wantsSignIn } from "../relay/reasons.ts";
import type { Store } from "./store.ts";

const LISTS = [
  { kind: 10002, tag: "r" },
  { kind: 10050, tag: "relay" },
];
const MAX_LISTED = 20;

const isPrivate = (url: string): boolean => isPrivateHost(new URL(url).hostname);

/** The relays that the newest of our own lists name. */
export function listedRelays(events: NostrEvent[]): string[] {
  return union(...Object.values(relayListsIn(events, MAX_LISTED)));
}

const urls = z.array(z.string());
/**
 * `configured` is the config at the last start. `add` and `drop` are the owner's changes that our published lists do
 * not show yet. `dropped` stay unused until the owner adds them again, whatever the config or a copy of a list says.
 * With `madeHere`, this home found no lists and made them, so a relay that it has not met may hold older ones.
 */
const stateSchema = z.object({
  configured: urls,
  add: urls,
  drop: urls,
  dropped: urls,
  madeHere: z.boolean().optional(),
});

/** Our own relays: the configured ones, and those in our published lists (NIP-65 and NIP-17). */
export interface OwnRelays {
  add(url: string): Promise<void>;
  drop(url: string): Promise<void>;
  /** Publishes missing lists and the owner's changes. Rejects while a silent relay may hold a list that we lack. */
  publish(): Promise<void>;
}

/**
 * Keeps the transport on our own relays as the lists change. With `announce`, missing lists are created, and a change
 * of the configured relays is carried into them.
 *
 * @example
 * const relays = await openOwnRelays(network, store, true);
 * await relays.add("wss://relay.example.com");
 * await relays.publish();
 */
export async function openOwnRelays(network: Network, store: Store, announce: boolean): Promise<OwnRelays> {
  const { transport, storage, outbox } = network;
  const configured = ownRelayUrls(transport);
  const queue = keyedQueue();
  const without = (list: string[], gone: string[]): string[] => list.filter((url) => !gone.includes(url));
  const last = await readKey(storage, "meta/relays", stateSchema);
  let state = { add: [], drop: [], dropped: [], ...last, configured } satisfies z.output<typeof stateSchema>;

  async function record(add: string[], drop: string[]): Promise<void> {
    state = {
      ...state,
      configured,
      add: [...without(state.add, [...add, ...drop]), ...add],
      drop: [...without(state.drop, [...add, ...drop]), ...drop],
      dropped: [...without(state.dropped, [...add, ...drop]), ...drop],
    };
    await storage.write({ "meta/relays": JSON.stringify(state) });
    apply();
  }

  function wanted(): string[] {
    const listed = listedRelays(LISTS.flatMap(({ kind }) => store.peek({ kind }) ?? []));
    return without(union(configured, state.add, listed), [...state.drop, ...state.dropped]);
  }

  function apply(): void {
    if (wanted().join() === ownRelayUrls(transport).join()) return;
    transport.setRelays(wanted());
    outbox.retry();
  }

  /** Nobody else can reach a private address, so one is listed only while there is nothing better. */
  function listable(all: string[]): string[] {
    const reachable = all.filter((url) => !isPrivate(url));
    return reachable.length > 0 ? reachable : all;
  }

  /** The relays that will not show us our DMs, unless that is all of them. The first lists precede any subscription. */
  async function withholdingDms(): Promise<string[]> {
    if (wanted().length < 2) return [];
    const { answered, failed } = await transport.query([{ kinds: [1059], "#p": [network.pubkey], limit: 1 }]);
    return answered.length > 0 ? failed.filter(wantsSignIn).map(({ relay }) => relay) : [];
  }

  /** Our newer lists are about to replace any that an added relay holds, so the relays that those name are added too. */
  async function takeInOlderLists(): Promise<void> {
    const filter = { authors: [network.pubkey], kinds: LISTS.map(({ kind }) => kind) };
    const { events } = await transport.query([filter], { relays: state.add, patient: true });
    const named = without(listedRelays(events), [...wanted(), ...state.dropped]);
    if (named.length > 0) await record(named, []);
  }

  const publish = (): Promise<void> =>
    queue.run("lists", async () => {
      if (state.madeHere && state.add.length > 0) await takeInOlderLists();
      const { add, drop } = state;
      let isMade = false;
      for (const { kind, tag } of LISTS) {
        const list = store.peek({ kind });
        const namesDropped = list && listedRelays([list]).some((url) => state.dropped.includes(url));
        if (add.length + drop.length === 0 && (!announce || (list && !namesDropped))) continue;
        const unfit = kind === 10050 ? await withholdingDms() : [];
        await store.edit({ kind }, (current) => {
          isMade ||= !current;
          if (!current) return { tags: listable(without(wanted(), unfit)).map((url) => [tag, url]), content: "" };
          const named = (each: string[]): string => (each[0] === tag && relayUrls([each[1] ?? ""])[0]) || "";
          // A configured private address was listed only for lack of a public relay. The first public one replaces it.
          const listed = current.tags.map(named).filter(Boolean);
          const standIns = listed.every(isPrivate) && !add.every(isPrivate) ? configured.filter(isPrivate) : [];
          const kept = current.tags.filter((each) => ![...drop, ...state.dropped, ...standIns].includes(named(each)));
          const remaining = kept.map(named).filter(Boolean);
          const additions = without(remaining.length > 0 ? add : wanted(), unfit);
          const added = without(listable([...remaining, ...additions]), remaining);
          if (added.length === 0 && kept.length === current.tags.length) return undefined;
          return { tags: [...kept, ...added.map((url) => [tag, url])], content: current.content };
        });
      }
      // A relay that could not be listed is remembered here instead.
      const unlisted = without(add, listable(wanted()));
      state = { ...state, add: without(state.add, without(add, unlisted)), drop: without(state.drop, drop) };
      state.madeHere ||= isMade;
      if (add.length + drop.length > 0 || isMade) await storage.write({ "meta/relays": JSON.stringify(state) });
    });

  store.onChange(({ kind }) => LISTS.some((list) => list.kind === kind) && apply());
  const before = announce && last ? last.configured : configured;
  await record(without(configured, before), without(before, configured));

  return {
    publish,
    async add(url) {
      await record([parseRelayUrl(url)], []);
    },
    async drop(typed) {
      const url = parseRelayUrl(typed);
      if (!wanted().includes(url)) throw new DidactylError("bad_relay", `${url} is not one of my relays.`);
      if (wanted().length === 1) throw new DidactylError("bad_relay", "That is my only relay. Add another first.");
      await record([], [url]);
    },
  };
}
