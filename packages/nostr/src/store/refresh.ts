import type { NostrEvent } from "@didactyl/signer-interface";
import { DidactylError } from "@didactyl/util";
import { ownRelayUrls } from "../address.ts";
import { identifierOf } from "../events.ts";
import type { Network } from "../network.ts";
import type { Failure, Filter } from "../transport.ts";
import { type Address, addressKey, type Mirror } from "./mirror.ts";
import { mayMergeLater } from "./policy.ts";
import type { EditOptions } from "./store.ts";
import type { Sync } from "./sync.ts";

const RELAY_LIST = 10002;
export const LIST_KINDS = [RELAY_LIST, 10050];
/** The profile and the relay lists. People need them before they know our relays, so they go to lookup relays too. */
export const DIRECTORY_KINDS = [0, ...LIST_KINDS];

/** Asks the relays about one address, and judges whether enough of them have answered. */
export interface Refresher {
  /** Brings the mirror up to date. Rejects if there is no copy anywhere and a silent relay may hold one. */
  refresh(address: Address, options: EditOptions & { writing?: boolean }): Promise<void>;
  /** Asks the lookup relays for our relay lists, once, if the mirror has none. */
  findLists(): Promise<void>;
  /** Asks one relay for its version of an address. False if it does not answer. */
  askOne(address: Address, relay: string): Promise<boolean>;
  /** Notes that an address was just made up at random, so that no relay can hold a version of it. */
  markFresh(address: Address): void;
}

interface Parts {
  mirror: Mirror;
  sync: Sync;
  /** Gets each version that is found, with the relays on which it may have been. */
  take(event: NostrEvent, relays: string[]): Promise<void>;
  newKey: boolean;
}

export async function openRefresher(network: Network, { mirror, sync, take, newKey }: Parts): Promise<Refresher> {
  const { pubkey, transport, storage, directory, warn } = network;
  if (newKey) await storage.write({ "meta/born-here": "true" });
  const keyMadeHere = (await storage.get("meta/born-here")) !== undefined;
  let lookup = keyMadeHere || mirror.get({ kind: RELAY_LIST }) ? Promise.resolve() : undefined;
  /** Relays that answered a query for one address. */
  const asked = new Set<string>();
  /** Relays that let a patient query go unanswered. A dead one must not hold up every write. */
  const timedOut = new Set<string>();
  const reported = new Set<string>();
  const fresh = new Set<string>();
  const lists = { authors: [pubkey], kinds: LIST_KINDS };
  const own = (): string[] => ownRelayUrls(transport);

  const filterFor = ({ kind, d }: Address): Filter => ({ authors: [pubkey], kinds: [kind], ...(d && { "#d": [d] }) });

  async function askOne(address: Address, relay: string): Promise<boolean> {
    const { events, answered } = await transport.query([filterFor(address)], { relays: [relay] });
    for (const event of events) await take(event, [relay]);
    return answered.length > 0;
  }

  async function lookUp(): Promise<void> {
    const relays = directory.searched().filter((relay) => !own().includes(relay));
    if (relays.length === 0) return;
    for (const event of (await transport.query([lists], { relays })).events) await take(event, relays);
  }

  function findLists(): Promise<void> {
    lookup ??= lookUp();
    return lookup;
  }

  function reportUnheard(relay: string): void {
    if (reported.has(relay)) return;
    reported.add(relay);
    warn("relay_unheard", `${relay} has not answered this home yet. Edits build on what the other relays hold.`);
  }

  async function refresh(address: Address, options: Parameters<Refresher["refresh"]>[1]): Promise<void> {
    const { anyRelay, writing, mergeLater = mayMergeLater(address) } = options;
    const { kind, d = "" } = address;
    const key = addressKey(address);
    const hasAnswered = (relay: string): boolean => sync.hasHeard(relay, kind) || asked.has(`${relay} ${key}`);
    const allHaveAnswered = (): boolean => own().length > 0 && own().every(hasAnswered);
    const isUnheard = (relay: string): boolean => !keyMadeHere && !hasAnswered(relay);
    /** Whether we have a copy, or can be sure enough that there is none. */
    function isSettled(): boolean {
      if (keyMadeHere || fresh.has(key) || mirror.get(address)) return true;
      return anyRelay || mergeLater ? own().some(hasAnswered) : allHaveAnswered();
    }

    if (!anyRelay) await findLists();
    let failed: Failure[] = [];
    // An answer can hold our relay lists, and the relays that those add must be asked too.
    for (let known: string[] = []; own().some((relay) => !known.includes(relay)); ) {
      known = own();
      // Our copy may have come from a stale relay. So we wait the full deadline for a relay that is still loading and,
      // before a write or with no copy, for one that has never answered.
      const isWorthWaiting = writing || !mirror.get(address);
      const mayHaveNewer = (relay: string): boolean =>
        !timedOut.has(relay) && (sync.state(relay, kind) === "loading" || Boolean(isWorthWaiting && isUnheard(relay)));
      const patient = !anyRelay && (known.some(mayHaveNewer) || !isSettled());
      const mayListOthers = !keyMadeHere && known.some((relay) => !sync.hasHeard(relay, RELAY_LIST));
      const filter = filterFor(address);
      const relays = kind === 3 || DIRECTORY_KINDS.includes(kind) ? directory.searched() : undefined;
      const result = await transport.query(mayListOthers ? [filter, lists] : [filter], { relays, patient });
      for (const event of result.events) {
        if (event.kind !== kind || identifierOf(event) === d) await take(event, result.answered);
      }
      for (const relay of result.answered) {
        timedOut.delete(relay);
        if (!sync.hasHeard(relay, kind)) asked.add(`${relay} ${key}`);
      }
      for (const { relay } of patient ? result.failed : []) timedOut.add(relay);
      failed = result.failed;
    }

    const silent = own().filter(isUnheard);
    if (isSettled()) {
      if (writing && !anyRelay && !fresh.has(key)) silent.forEach(reportUnheard);
      return;
    }
    const why = (relay: string): string =>
      `${relay} (${failed.find((each) => each.relay === relay)?.reason ?? "no answer"})`;
    const what = d ? `"${d}"` : `my kind ${kind} event`;
    throw new DidactylError(
      "relay_silent",
      `Nothing was changed: ${silent.map(why).join(", ") || "no relay"} has not answered, and may hold ${what}. ` +
        `Try again later. If it is gone for good, the admin can send /relays drop ${silent[0] ?? "URL"}`,
    );
  }

  return { refresh, askOne, findLists, markFresh: (address) => void fresh.add(addressKey(address)) };
}
