// A skill is in force only while it is adopted: named by an `a` tag in the agent's adoption list, a replaceable event
// of kind 10123 in the manner of NIP-51's lists. The order of the tags is the order in which skills apply. Adopting
// someone else's skill also pins it: see pins.ts.

import { type Store, tagValues } from "@didactyl/nostr";
import { union } from "@didactyl/util";

export const ADOPTION_LIST = 10123;

/** The adopted addresses, in order, as far as the mirror knows. */
export function listed(store: Store): string[] {
  return union(tagValues(store.peek({ kind: ADOPTION_LIST }) ?? { tags: [] }, "a"));
}

/** Adds an address, removes one, or with both replaces one by the other. All other tags stay where they are. */
export async function editList(store: Store, { add, remove }: { add?: string; remove?: string }): Promise<void> {
  await store.edit({ kind: ADOPTION_LIST }, (current) => {
    const before = current?.tags ?? [];
    const lists = (tag: string[], address: string | undefined): boolean => tag[0] === "a" && tag[1] === address;
    const added = add && !before.some((tag) => lists(tag, add)) ? [["a", add]] : [];
    const at = remove === undefined ? -1 : before.findIndex((tag) => lists(tag, remove));
    if (added.length === 0 && at < 0) return undefined;
    const kept = at < 0 ? before : before.filter((tag) => !lists(tag, remove));
    return { content: current?.content ?? "", tags: kept.toSpliced(at < 0 ? kept.length : at, 0, ...added) };
  });
}
