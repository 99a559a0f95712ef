import { type Body, type Host, tagValues } from "@didactyl/nostr";
import { threadOf } from "@didactyl/nostr/reading";
import type { NostrEvent } from "@didactyl/signer-interface";
import { COMMENT, GENERIC_REPOST, NOTE, REPOST } from "../shared/kinds.ts";
import { addressOf, HEX_ID } from "../shared/references.ts";

/** NIP-10 asks for all of the parent's `p` tags, but a note with hundreds would make a reply spam them all. */
const MAX_INHERITED_PEOPLE = 20;

export interface Post extends Body {
  kind: number;
}

/** A NIP-10 reply to a note, or a NIP-22 comment on anything else. `relay` is where the parent may be found. */
export function replyTo(host: Host, parent: NostrEvent, relay: string): Omit<Post, "content"> {
  return parent.kind === NOTE
    ? { kind: NOTE, tags: noteTags(host, parent, relay) }
    : { kind: COMMENT, tags: commentTags(parent, relay) };
}

function noteTags(host: Host, parent: NostrEvent, relay: string): string[][] {
  const { root } = threadOf(parent);
  const [, rootId = "", rootRelay = "", , rootAuthor = ""] = root ?? [];
  const inherited = tagValues(parent, "p").filter((key) => HEX_ID.test(key));
  const people = [parent.pubkey, ...inherited.slice(0, MAX_INHERITED_PEOPLE)].filter((key) => key !== host.pubkey);
  return [
    ...(root ? [["e", rootId, rootRelay, "root", ...(HEX_ID.test(rootAuthor) ? [rootAuthor] : [])]] : []),
    ["e", parent.id, relay, root ? "reply" : "root", parent.pubkey],
    ...people.map((key) => ["p", key]),
  ];
}

function commentTags(parent: NostrEvent, relay: string): string[][] {
  const { id, kind, pubkey } = parent;
  const address = addressOf(parent);
  const own = [...(address ? [["a", address, relay]] : []), ["e", id, relay, pubkey], ["k", `${kind}`], ["p", pubkey]];
  const inherited = kind === COMMENT ? parent.tags.filter(([name = ""]) => /^[AEIKP]$/.test(name)).slice(0, 6) : [];
  const asRoot = own
    .filter(([name]) => !(address && name === "e"))
    .map(([name = "", ...values]) => [name.toUpperCase(), ...values]);
  return [...(inherited.some(([name]) => name === "K") ? inherited : asRoot), ...own];
}

/** NIP-18. A protected event (NIP-70) is not copied. */
export function repostOf(original: NostrEvent, relay: string): Post {
  const { id, kind, pubkey, created_at, tags, content, sig } = original;
  const address = addressOf(original);
  return {
    kind: kind === NOTE ? REPOST : GENERIC_REPOST,
    content: tags.some(([name]) => name === "-")
      ? ""
      : JSON.stringify({ id, pubkey, created_at, kind, tags, content, sig }),
    tags: [
      ["e", id, relay],
      ["p", pubkey],
      ...(kind === NOTE ? [] : [["k", `${kind}`]]),
      ...(address ? [["a", address, relay]] : []),
    ],
  };
}
