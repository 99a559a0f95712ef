import ipaddr from "ipaddr.js";
import { DidactylError } from "./error.ts";

/**
 * Whether a host name or IP address is, on its face, not on the public internet. Resolves nothing.
 *
 * @example
 * isPrivateHost("nas.lan"); // true
 */
export function isPrivateHost(hostname: string): boolean {
  const host = hostname.replace(/^\[|\]$|\.$/g, "").toLowerCase();
  if (ipaddr.isValid(host)) return ipaddr.process(host).range() !== "unicast";
  return !host.includes(".") || /\.(localhost|local|localdomain|internal|lan|home\.arpa)$/.test(host);
}

/**
 * An http(s) URL with no trailing slash. Without a scheme it is https, or http on this machine or a private network.
 *
 * @example
 * parseHttpUrl("localhost:11434/v1/"); // "http://localhost:11434/v1"
 */
export function parseHttpUrl(text: string): string {
  const typed = text.trim();
  const full = typed.includes("://") ? typed : `https://${typed}`;
  // The text is not echoed: a key pasted into the wrong field is a common cause.
  if (!/^https?:\/\/[^\s/]\S*$/i.test(full) || !URL.canParse(full)) {
    throw new DidactylError("bad_url", "That is not a web address. Use the form https://host/path.");
  }
  const isPlain = full !== typed && isPrivateHost(new URL(full).hostname) && !/^[^/]*:443(\/|$)/.test(typed);
  return new URL(isPlain ? `http://${typed}` : full).href.replace(/\/+$/, "");
}
