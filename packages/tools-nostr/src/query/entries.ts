import { type Host, tagValue } from "@didactyl/nostr";
import { threadOf } from "@didactyl/nostr/reading";
import { eventSchema, isAuthentic, type NostrEvent } from "@didactyl/signer-interface";
import { parseJson } from "@didactyl/util";
import { isAddressableKind } from "nostr-tools/kinds";
import { npubEncode } from "nostr-tools/nip19";
import { isOurs, isVisible } from "../lookup/visibility.ts";
import { jsonSize } from "../shared/fit.ts";
import { ARTICLE, COMMENT, NOTE, REPOST_KINDS } from "../shared/kinds.ts";
import { HEX_ID } from "../shared/references.ts";
import { shorten } from "../shared/text.ts";

/** Kinds whose tags are not shown, because they only repeat the text or place it in a thread. */
const TEXT_KINDS = [NOTE, COMMENT, ARTICLE];
/** Whoever signs these, the words are someone else's: approvals (NIP-72), zap receipts and highlights. */
const QUOTING_KINDS = [4550, 9735, 9802];
/** Texts are shortened until all events fit, but not below this length. After that the oldest events are dropped. */
const MIN_TEXT_LENGTH = 280;
const CHARACTERS_PER_TAG = 70;
const MIN_TAG_VALUES = 5;

/** An event to show, with the one that it reposts. */
export interface Item {
  event: NostrEvent;
  original?: NostrEvent;
}

export function itemOf(host: Host, event: NostrEvent): Item {
  if (!REPOST_KINDS.includes(event.kind)) return { event };
  const original = eventSchema.safeParse(parseJson(event.content)).data;
  // The copy inside a repost could be forged, so its signature is checked.
  return original && isVisible(host, original) && isAuthentic(original, host.curve) ? { event, original } : { event };
}

/** Whether showing this item shows any text by someone other than the agent or the admin. */
export function isForeign(host: Host, { event, original }: Item): boolean {
  if (!isOurs(host, event.pubkey) || QUOTING_KINDS.includes(event.kind)) return true;
  if (original) return isForeign(host, { event: original });
  // The `d` in an address was chosen by the address's author.
  return shownTags(event).some(([, value = ""]) => {
    const author = /^\d+:([0-9a-f]{64}):./s.exec(value)?.[1];
    return author !== undefined && !isOurs(host, author);
  });
}

function shownTags({ kind, tags }: NostrEvent): string[][] {
  if (TEXT_KINDS.includes(kind) || REPOST_KINDS.includes(kind)) return [];
  return tags.map((tag) => (/^[epaq]$/i.test(tag[0] ?? "") ? tag.slice(0, 2) : tag));
}

function entryOf({ event, original }: Item, names: Map<string, string>, length: number): object {
  const { id, kind, pubkey, content, created_at } = event;
  const head = {
    id,
    kind,
    author: npubEncode(pubkey),
    name: names.get(pubkey),
    at: new Date(created_at * 1000).toISOString().replace(".000", ""),
  };
  if (REPOST_KINDS.includes(kind)) {
    const target = event.tags.find(([name, value = ""]) => name === "e" && HEX_ID.test(value))?.[1];
    return { ...head, repost_of: original ? entryOf({ event: original }, names, length) : target };
  }
  const short = (name: string): string | undefined => shorten(tagValue(event, name) ?? "", 200) || undefined;
  const tags = shownTags(event);
  const values = Math.max(MIN_TAG_VALUES, length / CHARACTERS_PER_TAG);
  const shown = tags
    .slice(0, length / CHARACTERS_PER_TAG)
    .map((tag) => tag.slice(0, values).map((value) => shorten(value, length)));
  return {
    ...head,
    reply_to: kind === NOTE || kind === COMMENT ? threadOf(event).parent?.[1] : undefined,
    d: isAddressableKind(kind) ? short("d") : undefined,
    title: kind === ARTICLE ? short("title") : undefined,
    content: shorten(content, length),
    tags: shown.length > 0 ? shown : undefined,
    cut: content.length > length || JSON.stringify(shown) !== JSON.stringify(tags) || undefined,
  };
}

/** The entries for as many of the first items as fit in `maxBytes` of JSON. */
export function fitEntries(items: Item[], names: Map<string, string>, maxBytes: number): object[] {
  for (let length = maxBytes; ; length = Math.max(Math.floor(length * 0.7), MIN_TEXT_LENGTH)) {
    const entries: object[] = [];
    let room = maxBytes;
    for (const item of items) {
      const entry = entryOf(item, names, length);
      room -= jsonSize(entry);
      if (room < 0) break;
      entries.push(entry);
    }
    if (entries.length === items.length || length <= MIN_TEXT_LENGTH) return entries;
  }
}
