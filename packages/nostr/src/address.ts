import { DidactylError, isPrivateHost, union } from "@didactyl/util";

import type { Transport } from "./transport.ts";

/**
 * One spelling for a relay's URL, however it was typed. Without a scheme it is wss, or ws on a private network.
 *
 * @example
 * parseRelayUrl("Relay.Example.com/"); // "wss://relay.example.com"
 * parseRelayUrl("localhost:7777"); // "ws://localhost:7777"
 */
export function parseRelayUrl(text: string): string {
  const typed = text.trim().replace(/^http(s?):\/\//i, "ws$1://");
  const full = typed.includes("://") ? typed : `wss://${typed}`;
  const url =
    text.length <= 300 && /^wss?:\/\/[^\s/]\S*$/i.test(full) && URL.canParse(full) ? new URL(full) : undefined;
  if (!url || url.username || /^(nsec|npub|nprofile)1/.test(url.hostname)) {
    throw new DidactylError("bad_relay", "That is not a relay address. Use the form wss://relay.example.com.");
  }
  if (full !== typed && isPrivateHost(url.hostname)) return parseRelayUrl(`ws://${typed}`);
  return `${url.protocol}//${url.host}${url.pathname.replace(/\/+$/, "")}${url.search}`;
}

/**
 * The distinct, well-formed relays among URLs that came from outside.
 *
 * @example
 * relayUrls(["relay.example.com", "wss://relay.example.com/", "not a relay"]); // ["wss://relay.example.com"]
 */
export function relayUrls(texts: string[]): string[] {
  const urls = texts.flatMap((text) => {
    try {
      return [parseRelayUrl(text)];
    } catch {
      return [];
    }
  });
  return union(urls);
}

/** The URLs of a transport's own relays, connected or not. */
export function ownRelayUrls(transport: Transport): string[] {
  return transport.status().map(({ url }) => url);
}
