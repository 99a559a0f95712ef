import type { Action } from "@didactyl/core";
import { type Host, identifierOf, relayUrls } from "@didactyl/nostr";
import { isHandle } from "@didactyl/nostr/reading";
import { bareIdentifier, decodeNip19, type NostrEvent, parsePublicKey } from "@didactyl/signer-interface";
import { DidactylError } from "@didactyl/util";
import { isAddressableKind, isReplaceableKind } from "nostr-tools/kinds";

export const HEX_ID = /^[0-9a-f]{64}$/;
const MAX_HINTS = 3;

/** A key or an id as the model wrote it, and the relays that it points to. */
export interface Hinted {
  text: string;
  hints: string[];
}

export interface Person extends Hinted {
  pubkey: string;
}

export type EventReference = Hinted & ({ id: string; author?: string } | { kind: number; author: string; d: string });

const hintsIn = ({ relays = [] }: { relays?: string[] }): string[] => relayUrls(relays).slice(0, MAX_HINTS);

/** A handle that is known has been replaced by the time that a tool sees its arguments. */
function refuseHandle(text: string): void {
  if (!isHandle(text)) return;
  const message = "That handle is mistyped or too old. Copy it again, or read the post or the person anew.";
  throw new DidactylError("bad_id", message);
}

/** Reads "admin", "me", hex, an npub or an nprofile. */
export function parsePerson(host: Host, text: string): Person {
  refuseHandle(text);
  const word = bareIdentifier(text);
  const pubkey = word === "admin" ? host.admin() : word === "me" ? host.pubkey : parsePublicKey(text);
  if (!pubkey) throw new DidactylError("no_admin", "No admin is set. Give an npub instead.");
  const decoded = decodeNip19(text);
  return { text, pubkey, hints: decoded?.type === "nprofile" ? hintsIn(decoded.data) : [] };
}

/** Reads hex, a note, an nevent, an naddr or `KIND:PUBKEY:D`. The error never repeats the input. */
export function parseEventReference(text: string): EventReference {
  refuseHandle(text);
  const bare = bareIdentifier(text);
  if (HEX_ID.test(bare)) return { text, hints: [], id: bare };
  const [, kind, author, d = ""] = /^(\d{1,5}):([0-9a-f]{64}):(.*)$/s.exec(text.trim()) ?? [];
  if (author) return { text, hints: [], kind: Number(kind), author, d };
  const decoded = decodeNip19(text);
  switch (decoded?.type) {
    case "note":
      if (HEX_ID.test(decoded.data)) return { text, hints: [], id: decoded.data };
      break;
    case "nevent":
      return { text, hints: hintsIn(decoded.data), id: decoded.data.id, author: decoded.data.author };
    case "naddr": {
      const { kind, pubkey, identifier } = decoded.data;
      return { text, hints: hintsIn(decoded.data), kind, author: pubkey, d: identifier };
    }
  }
  throw new DidactylError(
    "bad_id",
    /^n(pub|profile)1/.test(bare)
      ? "That names a person, not an event. Find the event's id with nostr_query."
      : "That is not an event id. Copy it whole: 64 hex digits, note1…, nevent1… or naddr1….",
  );
}

/** The value of an `a` tag for this event, if it can be replaced. */
export function addressOf(event: NostrEvent): string | undefined {
  const { kind, pubkey } = event;
  return isAddressableKind(kind) || isReplaceableKind(kind) ? `${kind}:${pubkey}:${identifierOf(event)}` : undefined;
}

/**
 * The action for a call that follows these references' relay hints. A hint at a relay that we do not already use is an
 * address that the model chose, so the gate is shown it.
 */
export function withHints(host: Host, effect: Action["effect"], references: Hinted[]): Action {
  const known = host.directory.searched();
  const reaches = references.filter(({ hints }) => hints.some((url) => !known.includes(url))).map(({ text }) => text);
  return reaches.length > 0 ? { effect: effect === "none" ? "fetch" : effect, reaches } : { effect };
}
