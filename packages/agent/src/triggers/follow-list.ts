// Who is on a follow list, and since when. Relays keep only the list's newest version, so the dates are kept here.
// Without them, a subscription would fire for what someone wrote before they were followed.
import { type Network, type Store, tagValues } from "@didactyl/nostr";
import type { FollowList } from "@didactyl/skills";
import { type LocalStorage, messageOf, readKey, seconds } from "@didactyl/util";
import * as z from "zod";
import type { Uses } from "../services.ts";

const FOLLOWS = 3;

/** `owner` names whose list it is. `since` has, for each key, when it was followed in seconds, or 0 if before we looked. */
const rowSchema = z.object({ version: z.literal(1), owner: z.string(), since: z.record(z.string(), z.number()) });

export interface FollowListParts extends Uses<"people"> {
  network: Network;
  store: Store;
  /** The home's own, also for a runtime that stands by, which needs the dates once it takes over. */
  storage: LocalStorage;
}

/** Gives a function that reads the list as it is now, with the dates. Call that whenever the list may have changed. */
export async function openFollowList(
  { network, store, people, storage }: FollowListParts,
  name: FollowList,
): Promise<() => Record<string, number>> {
  const { pubkey, directory, clock, warn } = network;
  const key = `follows/${name}`;
  let row = await readKey(storage, key, rowSchema);

  function current(): { owner: string; keys: string[]; changedAt: number } {
    if (name === "admin_follows") {
      // Many apps have people follow themselves, and nobody wants an alert about their own note.
      const admins = people.admins();
      const keys = [...directory.follows()].filter((each) => !admins.includes(each));
      const dates = directory.adminLists(FOLLOWS).map((list) => list.created_at);
      return { owner: admins.join(), keys, changedAt: Math.max(0, ...dates) };
    }
    const list = store.peek({ kind: FOLLOWS });
    const keys = tagValues(list ?? { tags: [] }, "p").filter((each) => /^[0-9a-f]{64}$/.test(each));
    return { owner: pubkey, keys, changedAt: list?.created_at ?? 0 };
  }

  return () => {
    const { owner, keys, changedAt } = current();
    const now = seconds(clock);
    // The list's date is the same in every runtime, however late it hears of it. A new admin's list is new to us now.
    const addedAt = !row ? 0 : row.owner === owner ? Math.min(changedAt, now) : now;
    const since = Object.fromEntries(keys.map((each) => [each, row?.since[each] ?? addedAt]));
    // A new admin's list may still be on its way.
    const next = { version: 1 as const, owner: row && keys.length === 0 ? row.owner : owner, since };
    const text = JSON.stringify(next);
    if (text !== JSON.stringify(row))
      storage.write({ [key]: text }).catch((error) => warn("trigger", messageOf(error)));
    row = next;
    return since;
  };
}
