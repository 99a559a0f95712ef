import { DidactylError, union } from "@didactyl/util";
import { parsePublicKey } from "../keys.ts";

export const MAX_RELAYS = 10;

export interface BunkerLink {
  /** The key that the bunker talks with, which need not be the user's. */
  bunker: string;
  relays: string[];
  secret?: string;
}

const badLink = (message: string): DidactylError => new DidactylError("bad_bunker_link", message);

export function parseRelays(texts: string[]): string[] {
  if (texts.length === 0 || texts.length > MAX_RELAYS) {
    throw badLink(`A bunker link needs 1 to ${MAX_RELAYS} relays (?relay=wss://…), and this has ${texts.length}.`);
  }
  const urls = texts.map((text) => {
    const full = text.includes("://") ? text : `wss://${text}`;
    if (/^wss?:\/\/[^/]/i.test(full) && URL.canParse(full)) return new URL(full).href.replace(/\/?(#.*)?$/, "");
    throw badLink("A relay in the bunker link is not an address such as wss://relay.example.com.");
  });
  return union(urls);
}

/**
 * Reads a `bunker://` link as people paste it: quoted, wrapped or from HTML. Errors never repeat it.
 *
 * @example
 * const { bunker, relays, secret } = parseBunkerLink(`bunker://${pubkey}?relay=wss://relay.example.com`);
 */
export function parseBunkerLink(text: string): BunkerLink {
  const bare = text
    .replace(/[\s\p{Cf}]/gu, "")
    .replace(/^["'`“‘<]+|["'`”’>]+$/g, "")
    .replaceAll("&amp;", "&");
  if (/^nostrconnect:/i.test(bare)) {
    throw badLink("A nostrconnect:// link is for pasting into the signer. Give the bunker:// link that it shows.");
  }
  const [, key, query = ""] = /^bunker:\/\/([^/?]*)\/?(?:\?(.*))?$/i.exec(bare) ?? [];
  if (key === undefined) throw badLink("That is not a bunker link. Copy the bunker://… address from your signer.");
  let bunker: string;
  try {
    bunker = parsePublicKey(key);
  } catch {
    throw badLink("The key in the bunker link has a typo or is cut short. Copy the link again.");
  }
  // Secrets hold no spaces, but base64 ones hold "+".
  const params = new URLSearchParams(query.replaceAll("+", "%2B"));
  return {
    bunker,
    relays: parseRelays(params.getAll("relay").filter(Boolean)),
    secret: params.get("secret") || undefined,
  };
}
