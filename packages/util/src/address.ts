import { DidactylError } from "./error.ts";

/** IANA's special-purpose and multicast ranges. A test holds them to those of ipaddr.js, which is too large for the page. */
const SPECIAL_RANGES = `
  0.0.0.0/8 10.0.0.0/8 100.64.0.0/10 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12 192.0.0.0/24 192.0.2.0/24
  192.31.196.0/24 192.52.193.0/24 192.88.99.0/24 192.168.0.0/16 192.175.48.0/24 198.18.0.0/15 198.51.100.0/24
  203.0.113.0/24 224.0.0.0/3
  ::ffff:0:0:0/96 64:ff9b::/96 64:ff9b:1::/48 100::/64 2001::/23 2001:db8::/32 2002::/16 2620:4f:8000::/48
  3fff::/20 5f00::/16 fc00::/7 fe80::/9 ff00::/8`;

/** Only an IP address looks like this: it has two colons, or nothing but numbers. */
const IP_ADDRESS = /:.*:|^((\d+|0x[\da-f]*)(\.|$))+$/;

/**
 * An IP address as its 32 or 128 binary digits, or undefined if it is malformed. IPv4 inside IPv6 gives the former.
 * `URL` does the parsing, so octal, hex and short forms mean what they mean to `fetch`.
 */
function bitsOf(address: string): string | undefined {
  const isV6 = address.includes(":");
  const url = `http://${isV6 ? `[${address.replace(/%.*/, "")}]` : address}`;
  if (!URL.canParse(url)) return undefined;
  const { hostname } = new URL(url);
  const binary = (parts: string, radix: number, width: number): string =>
    parts
      .match(/\w+/g)
      ?.map((part) => Number.parseInt(part, radix).toString(2).padStart(width, "0"))
      .join("") ?? "";
  if (!isV6) return binary(hostname, 10, 8);
  const [head = "", tail = ""] = hostname.split("::").map((half) => binary(half, 16, 16));
  return (head.padEnd(128 - tail.length, "0") + tail).replace(/^0{80}(0{16}|1{16})/, "");
}

let ranges: { first: string; length: number }[] | undefined;

function isSpecial(bits: string): boolean {
  ranges ??= [...SPECIAL_RANGES.matchAll(/(\S+)\/(\d+)/g)].map(([, start = "", length]) => ({
    first: bitsOf(start) ?? "",
    length: Number(length),
  }));
  return ranges.some(({ first, length }) => first.length === bits.length && bits.startsWith(first.slice(0, length)));
}

/**
 * Whether a host name or IP address is, on its face, not on the public internet. Resolves nothing. A malformed
 * address counts as private.
 *
 * @example
 * isPrivateHost("nas.lan"); // true
 */
export function isPrivateHost(hostname: string): boolean {
  const host = hostname.replace(/^\[|\]$|\.$/g, "").toLowerCase();
  if (IP_ADDRESS.test(host)) {
    const bits = bitsOf(host);
    return !bits || isSpecial(bits);
  }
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

/**
 * Whether `address` is in the text, and not as part of a longer one. The choice of where to cut could carry data.
 *
 * @example
 * holdsWhole("See https://a.example/b.", "https://a.example"); // false
 */
export function holdsWhole(text: string, address: string): boolean {
  for (let at = text.indexOf(address); address && at >= 0; at = text.indexOf(address, at + 1)) {
    const startsWhole = !/[\w./@-]$/.test(text.slice(Math.max(0, at - 1), at)) || /(^|\s)@$/.test(text.slice(0, at));
    const after = text.slice(at + address.length, at + address.length + 8);
    if (startsWhole && /^\/?[.,;:!?*_]*($|[\s"'`<>)\]}”’。，])/.test(after)) return true;
  }
  return false;
}
