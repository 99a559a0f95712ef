// The admin's mute list (NIP-51, kind 10000). Its private items are encrypted to the admin's key, so they do not apply.
import type { NostrEvent } from "@didactyl/signer-interface";
import { tagValues } from "../events.ts";
import type { ReadingHost } from "./host.ts";
import { folded, holdsWord } from "./plain.ts";
import { repostedIn } from "./relations.ts";
import { wordsOf } from "./search.ts";

const MUTE_LIST = 10000;

/** What the admin does not want to see. */
export interface Mutes {
  hasPerson(pubkey: string): boolean;
  /** By its author, a word, a hashtag or its thread. A repost also counts as the note that it holds. */
  hides(event: NostrEvent): boolean;
}

/**
 * The admin's mute list as it stands.
 *
 * @example
 * const mutes = mutesOf(host);
 * const shown = events.filter((event) => !mutes.hides(event));
 */
export function mutesOf(host: Pick<ReadingHost, "directory" | "isAdmin">): Mutes {
  const lists = host.directory.adminLists?.(MUTE_LIST) ?? [];
  const items = (name: string): string[] => lists.flatMap((list) => tagValues(list, name));
  const people = new Set(items("p"));
  const threads = new Set(items("e"));
  const hashtags = items("t").map((tag) => tag.trim().replace(/^#?(?=.)/, "#"));
  const words = [...items("word"), ...hashtags].map((word) => folded(word).trim()).filter(Boolean);
  const hasPerson = (pubkey: string): boolean => people.has(pubkey) && !host.isAdmin(pubkey);
  const isListed = ({ id, pubkey, tags }: NostrEvent): boolean =>
    hasPerson(pubkey) || threads.has(id) || tags.some(([name = "", id = ""]) => /^e$/i.test(name) && threads.has(id));
  return {
    hasPerson,
    hides(event) {
      if (lists.length === 0 || host.isAdmin(event.pubkey)) return false;
      if (isListed(event) || isListed(repostedIn(event) ?? event)) return true;
      const text = words.length > 0 ? wordsOf(event) : "";
      return words.some((word) => holdsWord(text, word));
    },
  };
}
