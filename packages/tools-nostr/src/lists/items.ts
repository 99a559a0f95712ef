import { type Body, type Host, isSignerAway, parseRelayUrl, relayUrls } from "@didactyl/nostr";
import type { NostrEvent } from "@didactyl/signer-interface";
import { DidactylError, parseJson } from "@didactyl/util";
import * as z from "zod";
import { keyOf, normalTag } from "../shared/tags.ts";

export type Items = string[][];

export interface ListEdit {
  add: Items;
  remove: Items;
  /** Whether what is added goes among the encrypted items. */
  hidden: boolean;
}

export const itemsSchema = z.array(z.array(z.string()));
/** The tags of which a set has only one, so that a new value replaces the old (NIP-51). */
const HEADINGS = ["title", "image", "description"];

/** An item as NIP-51 stores it, however the model wrote it. */
export function normalItem(host: Host, [name = "", value = "", ...rest]: string[]): string[] {
  if (!/^[a-z]+$/i.test(name) || ["d", "expiration", "lineage"].includes(name) || !value.trim()) {
    throw new DidactylError("bad_item", 'Give each item as a tag and a value, such as ["p","npub1…"] or ["t","art"].');
  }
  if (name === "word") return [name, value.trim().toLowerCase()];
  return [...(name === "relay" ? [name, parseRelayUrl(value)] : normalTag(host, name, value)), ...rest];
}

/** A key for comparing items. It ignores the differences in spelling that other clients may have stored. */
function identityOf([name = "", value = ""]: string[]): string {
  if (name === "relay") return keyOf([name, relayUrls([value])[0] ?? value]);
  return keyOf([name, /^(p|e|t|word)$/.test(name) ? value.toLowerCase() : value]);
}

/** The encrypted items, or undefined if the content is something else. */
export async function hiddenItemsOf(host: Host, event: NostrEvent | undefined): Promise<Items | undefined> {
  if (!event?.content) return [];
  try {
    return itemsSchema.safeParse(parseJson(await host.records.decrypt(event))).data;
  } catch (error) {
    if (isSignerAway(error)) throw error;
    return undefined;
  }
}

/** Drops the items in `remove` unless they are also in `add`, and appends the items of `add` that are missing. */
function edited(items: Items, add: Items, remove: Items): Items {
  const [gone, wanted] = [remove, add].map((each) => new Set(each.map(identityOf)));
  const retitled = HEADINGS.filter((heading) => add.some(([name]) => name === heading));
  const kept = items.filter(
    (item) => wanted?.has(identityOf(item)) || !(gone?.has(identityOf(item)) || retitled.includes(item[0] ?? "")),
  );
  const present = new Set(kept.map(identityOf));
  return [...kept, ...add.filter((item) => !present.has(identityOf(item)) && present.add(identityOf(item)))];
}

/** The list after the edit, or undefined if that changes nothing. An item is public or private, never both. */
export async function editList(host: Host, current: NostrEvent | undefined, edit: ListEdit): Promise<Body | undefined> {
  const { add, remove, hidden } = edit;
  const { tags: before = [], content = "" } = current ?? {};
  const hiddenBefore = await hiddenItemsOf(host, current);
  if (!hiddenBefore && (remove.length > 0 || hidden)) {
    throw new DidactylError(
      "unreadable_list",
      "Nothing was changed: the list's private part cannot be read, so it is left as it is. Public items can be added.",
    );
  }
  const apply = (items: Items, receives: boolean): Items => edited(items, receives ? add : [], [...remove, ...add]);
  const same = (a: unknown, b: unknown): boolean => JSON.stringify(a) === JSON.stringify(b);
  const tags = apply(before, !hidden);
  const hiddenAfter = hiddenBefore && apply(hiddenBefore, hidden);
  if (same(hiddenBefore, hiddenAfter)) return same(before, tags) ? undefined : { tags, content };
  return { tags, content: hiddenAfter?.length ? await host.records.encrypt(JSON.stringify(hiddenAfter)) : "" };
}
