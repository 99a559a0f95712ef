import type { NostrEvent } from "@didactyl/signer-interface";
import { DidactylError } from "@didactyl/util";
import { identifierOf } from "../events.ts";
import type { Network } from "../network.ts";
import type { Failure } from "../transport.ts";
import { type Address, addressKey, type Mirror } from "./mirror.ts";
import type { Sync } from "./sync.ts";

const RELAY_LIST = 10002;
export const LIST_KINDS = [RELAY_LIST, 10050];
/** What people look up before they know our relays. */
export const DIRECTORY_KINDS = [0, ...LIST_KINDS];

/** Asks the relays about one address, and judges whether enough of them have answered. */
export interface Inquiry {
  /** Brings the mirror up to date. Rejects if there is no copy anywhere and a silent relay may hold one. */
  refresh(address: Address, options: { anyRelay?: boolean; writing?: boolean }): Promise<void>;
  /** Asks the lookup relays for our relay lists, once, if this home has none. */
  findLists(): Promise<void>;
  /** Notes an address that no relay can have held before. */
  madeUp(address: Address): void;
}

interface Parts {
  mirror: Mirror;
  sync: Sync;
  accept(event: NostrEvent): Promise<void>;
  newKey: boolean;
}

export async function openInquiry(network: Network, { mirror, sync, accept, newKey }: Parts): Promise<Inquiry> {
  const { pubkey, transport, storage, directory, warn } = network;
  if (newKey) await storage.write({ "meta/born-here": "true" });
  const bornHere = (await storage.get("meta/born-here")) !== undefined;
  let lookup = bornHere || mirror.get({ kind: RELAY_LIST }) ? Promise.resolve() : undefined;
  /** Relays that answered a query for one address. */
  const asked = new Set<string>();
  /** Relays that let a patient query go unanswered. A dead one must not hold up every write. */
  const waitedOut = new Set<string>();
  const reported = new Set<string>();
  const madeUp = new Set<string>();
  const lists = { authors: [pubkey], kinds: LIST_KINDS };
  const own = (): string[] => transport.status().map(({ url }) => url);

  async function lookUp(): Promise<void> {
    const relays = directory.searched().filter((relay) => !own().includes(relay));
    if (relays.length === 0) return;
    for (const event of (await transport.query([lists], { relays })).events) await accept(event);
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

  async function refresh(address: Address, { anyRelay, writing }: Parameters<Inquiry["refresh"]>[1]): Promise<void> {
    const { kind, d = "" } = address;
    const key = addressKey(address);
    const hasSpoken = (relay: string): boolean => sync.hasHeard(relay, kind) || asked.has(`${relay} ${key}`);
    const allHaveSpoken = (): boolean => own().length > 0 && own().every(hasSpoken);
    const isUnheard = (relay: string): boolean => !bornHere && !hasSpoken(relay);
    function isSettled(): boolean {
      if (bornHere || madeUp.has(key) || mirror.get(address)) return true;
      return anyRelay ? own().some(hasSpoken) : allHaveSpoken();
    }

    if (!anyRelay) await findLists();
    let failed: Failure[] = [];
    // An answer can hold our relay lists, and the relays that those add must be asked too.
    for (let known: string[] = []; own().some((relay) => !known.includes(relay)); ) {
      known = own();
      // Our copy may be a stale relay's, so one that this home has yet to hear gets its full time before a write.
      const mayKnowBetter = (relay: string): boolean =>
        !waitedOut.has(relay) && (sync.state(relay, kind) === "loading" || Boolean(writing && isUnheard(relay)));
      const patient = !anyRelay && (known.some(mayKnowBetter) || !isSettled());
      const mayListOthers = !bornHere && known.some((relay) => !sync.hasHeard(relay, RELAY_LIST));
      const result = await transport.query(
        [{ authors: [pubkey], kinds: [kind], ...(d && { "#d": [d] }) }, ...(mayListOthers ? [lists] : [])],
        {
          relays: kind === 3 || DIRECTORY_KINDS.includes(kind) ? directory.searched() : undefined,
          patient,
        },
      );
      for (const event of result.events) {
        if (event.kind !== kind || identifierOf(event) === d) await accept(event);
      }
      for (const relay of result.answered) {
        waitedOut.delete(relay);
        if (!sync.hasHeard(relay, kind)) asked.add(`${relay} ${key}`);
      }
      for (const { relay } of patient ? result.failed : []) waitedOut.add(relay);
      failed = result.failed;
    }

    const silent = own().filter(isUnheard);
    if (isSettled()) {
      if (writing && !anyRelay && !madeUp.has(key)) silent.forEach(reportUnheard);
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

  return { refresh, findLists, madeUp: (address) => void madeUp.add(addressKey(address)) };
}
