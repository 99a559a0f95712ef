// The part of a filter that no relay knows: names for people, and for lists of them.
import { bareIdentifier } from "@didactyl/signer-interface";
import { DidactylError, union } from "@didactyl/util";
import { tagValues } from "../events.ts";
import type { Host } from "../host.ts";
import type { Filter } from "../transport.ts";
import { HEX } from "./host.ts";

const FOLLOWS = 3;

/** The words that stand for a follow list among a filter's authors. */
export const FOLLOW_LISTS: readonly string[] = ["admin_follows", "my_follows"];

type ListHost = Pick<Host, "pubkey" | "admin" | "directory" | "store">;

/**
 * The keys that are on one of `FOLLOW_LISTS` now.
 *
 * @example
 * const authors = await followsIn(host, "admin_follows");
 */
export async function followsIn(host: ListHost, list: string): Promise<string[]> {
  if (list !== "my_follows") return [...host.directory.follows()];
  const own = await host.store.read({ kind: FOLLOWS }, { anyRelay: true });
  return union(tagValues(own ?? { tags: [] }, "p").filter((key) => HEX.test(key)));
}

/**
 * The filter with keys in place of "admin", "me" and the follow lists, in `authors`, `#p` and `#P`. Undefined if one of
 * those comes out empty: nothing can match then, but a relay would send everything.
 *
 * @example
 * const filter = await expandAliases(host, { kinds: [1], authors: ["admin_follows"] });
 */
export async function expandAliases(host: ListHost, filter: Filter): Promise<Filter | undefined> {
  async function keysFor(text: string): Promise<string[]> {
    const word = bareIdentifier(text);
    if (FOLLOW_LISTS.includes(word)) return followsIn(host, word);
    if (word !== "admin") return [word === "me" ? host.pubkey : text];
    const admin = host.admin();
    if (!admin) throw new DidactylError("no_admin", "No admin is set. Give an npub instead.");
    return [admin];
  }
  const expanded = { ...filter };
  for (const field of ["authors", "#p", "#P"] as const) {
    const given = filter[field];
    if (!given?.length) continue;
    const keys = union(...(await Promise.all(given.map(keysFor))));
    if (keys.length === 0) return undefined;
    expanded[field] = keys;
  }
  return expanded;
}
