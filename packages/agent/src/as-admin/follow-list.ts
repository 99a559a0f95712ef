// Finds the admin's follow list in force (NIP-02). A new list replaces the old one whole, so an edit of a stale or missing
// copy would drop people. The store's rules hold here too: ask first, build on the newest copy that was ever seen, and
// date the edit after it. Two are stricter, since a version that turns up later cannot be merged without the admin's
// signature: every relay that the admin writes to must answer, and a first list needs their relay list to go by.
import { describeFailures, type Failure, type Network, newestFirst, relayListsIn } from "@didactyl/nostr";
import { eventSchema, type NostrEvent } from "@didactyl/signer-interface";
import { type Changes, DidactylError, readKey, seconds, union } from "@didactyl/util";

export const FOLLOWS = 3;
const RELAY_LIST = 10002;
/** Twice as many as are written to, since a list may lie on any of them. */
const MAX_RELAYS = 16;
/** A list that is dated further ahead than this shows a wrong clock. */
const MAX_AHEAD_SECONDS = 75;

const keyOf = (pubkey: string): string => `as-admin/follows/${pubkey}`;
const unchanged = (code: string, why: string): DidactylError => new DidactylError(code, `Nothing was changed: ${why}`);

/** Keeps a list that we had signed, so that the next edit builds on it even if no relay has taken it yet. */
export const followListRow = (pubkey: string, list?: NostrEvent): Changes => ({
  [keyOf(pubkey)]: list && JSON.stringify(list),
});

/** Undefined if the admin is known to have none. Rejects if that, or a newer list, cannot be ruled out. */
export async function readFollowList(network: Network, pubkey: string): Promise<NostrEvent | undefined> {
  const { transport, directory, storage, clock, stopping } = network;
  const own = transport.status().map(({ url }) => url);
  const found: NostrEvent[] = [];
  const answered: string[] = [];
  const failed: Failure[] = [];
  const newest = (kind: number): NostrEvent | undefined =>
    [...found, ...directory.adminLists(kind)]
      .filter((event) => event.kind === kind && event.pubkey === pubkey)
      .sort(newestFirst)[0];
  const writeRelays = (): string[] => relayListsIn([newest(RELAY_LIST) ?? []].flat(), MAX_RELAYS).write;

  // An answer can hold a newer relay list, and the relays that it adds must be asked too.
  for (let asked: string[] = []; ; ) {
    const relays = union(directory.searched(), writeRelays()).filter((url) => !asked.includes(url));
    if (relays.length === 0) break;
    const filter = { authors: [pubkey], kinds: [FOLLOWS, RELAY_LIST] };
    const result = await transport.query([filter], { relays, patient: true, strict: true, signal: stopping });
    found.push(...result.events);
    answered.push(...result.answered);
    failed.push(...result.failed);
    asked = [...asked, ...relays];
  }
  found.push(...[(await readKey(storage, keyOf(pubkey), eventSchema)) ?? []].flat());

  const [list, write] = [newest(FOLLOWS), writeRelays()];
  const needed = union(write.length > 0 ? write : own, list && write.length > 0 ? [] : directory.searched());
  const silent = needed.filter((url) => !answered.includes(url));
  if (silent.length > 0) {
    const why = describeFailures({ failed: failed.filter(({ relay }) => silent.includes(relay)) });
    const fix = silent.some((url) => write.includes(url))
      ? " If it is gone for good, the admin must take it off their relay list."
      : "";
    throw unchanged(
      "relay_silent",
      `a relay that may hold the admin's newest follow list did not answer (${why}). Try again later.${fix}`,
    );
  }
  if (!list && write.length === 0) {
    throw unchanged(
      "no_follow_list",
      "I found neither the admin's follow list nor their relay list, and a new list could replace one that is kept " +
        "elsewhere. Add one of their relays to lookup_relays, or have them follow someone in their own app first.",
    );
  }
  if (list && list.created_at > seconds(clock) + MAX_AHEAD_SECONDS)
    throw unchanged("clock_ahead", "the admin's follow list is dated ahead of this clock. Check both clocks.");
  return list;
}
