// A subscription's filter may be written like one for nostr_query. It is stored as NIP-01, but for the names of follow
// lists among its authors, since whom those stand for changes.
import { bareIdentifier, decodeNip19, parsePublicKey } from "@didactyl/signer-interface";
import type { KeyAliases } from "./draft.ts";
import { isFollowList } from "./trigger.ts";

/** "24h", "today" and the like. A subscription starts when it is saved, so such a `since` says nothing. */
const LOOKS_BACK = /^(now|today|yesterday|(now ?- ?|-|last |past )?\d+(\.\d+)? ?[a-z]+( ago)?)$/i;
const ISO_WITH_OFFSET = /^\d{4}-\d\d-\d\dT[\d:.]+(Z|[+-]\d\d:\d\d)$/i;

function keyOf(text: string, keys: KeyAliases): string {
  const word = bareIdentifier(text);
  if (word === "me" || word === "admin") return keys[word] ?? word;
  try {
    return isFollowList(word) ? word : parsePublicKey(text);
  } catch {
    return text;
  }
}

/** The tag's letter and value for an event's id or address. */
function eventTag(letter: string, text: string): [string, string] {
  const decoded = decodeNip19(text);
  if (decoded?.type === "note") return [letter, decoded.data];
  if (decoded?.type === "nevent") return [letter, decoded.data.id];
  if (decoded?.type !== "naddr") return [letter, text];
  const { kind, pubkey, identifier } = decoded.data;
  return [{ e: "a", E: "A" }[letter] ?? letter, `${kind}:${pubkey}:${identifier}`];
}

function timeOf(value: unknown): unknown {
  const text = String(value).trim();
  if (ISO_WITH_OFFSET.test(text)) return Math.floor(Date.parse(text) / 1000);
  // Thirteen digits are milliseconds.
  return /^(\d{9,10}|\d{13})$/.test(text) ? Number(text.slice(0, 10)) : value;
}

/** The field and the value under which one item of a list is stored. */
function itemOf(name: string, item: unknown, keys: KeyAliases): [string, unknown] {
  if (typeof item !== "string") return [name, item];
  if (name === "kinds") return [name, /^\d+$/.test(item) ? Number(item) : item];
  if (name === "ids") return [name, eventTag("", item)[1]];
  if (/^(authors|#p|#P)$/.test(name)) return [name, keyOf(item, keys)];
  if (name === "#t") return [name, item.trim().replace(/^#/, "").toLowerCase()];
  if (!/^#[eEaAq]$/.test(name)) return [name, item];
  const [letter, value] = eventTag(name.slice(1), item);
  return [`#${letter}`, value];
}

/** The filter as it is stored. What cannot be read is left as it is, for `checkSkill` to report. */
export function storedFilter(written: Record<string, unknown>, keys: KeyAliases): Record<string, unknown> {
  const stored = new Map<string, unknown>();
  for (const [field, value] of Object.entries(written)) {
    const name = /^[a-z]$/i.test(field) ? `#${field}` : field;
    const isList = /^(ids|kinds|authors|#.)$/.test(name);
    // Models fill the fields that they do not need. An empty list is kept and refused, as without it more would match.
    if (!isList && (!value || (name === "since" && LOOKS_BACK.test(String(value).trim())))) continue;
    const items = [value].flat();
    if (!isList || items.length === 0) stored.set(name, name === "since" || name === "until" ? timeOf(value) : value);
    else
      for (const [under, item] of items.map((each) => itemOf(name, each, keys)))
        stored.set(under, [stored.get(under) ?? [], item].flat());
  }
  return Object.fromEntries(stored);
}
