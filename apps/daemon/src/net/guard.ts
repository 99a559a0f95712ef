import type { LookupAddress } from "node:dns";
import { lookup } from "node:dns/promises";
import { isIP, type LookupFunction } from "node:net";
import { DidactylError } from "@didactyl/util";
import ipaddr from "ipaddr.js";

export interface GuardOptions {
  /** What may be private: host names (on any port) and URLs (their origin). Asked at each connection. */
  allowed?(): string[];
  resolve?(hostname: string): Promise<LookupAddress[]>;
}

/**
 * Gives the `lookup` for a socket to this URL, so that the addresses which are checked are the ones it connects to.
 * A socket never looks up an IP address, so one that is refused throws here.
 */
export type AddressGuard = (url: URL) => LookupFunction;

const GLOBAL_UNICAST = ipaddr.IPv6.parseCIDR("2000::/3");

/** IPv6 forms that carry an IPv4 address (mapped, NAT64, 6to4, Teredo) are not public, whichever one they carry. */
export function isPublicAddress(address: string): boolean {
  if (!isIP(address) || !ipaddr.isValid(address)) return false;
  const parsed = ipaddr.parse(address);
  return parsed.range() === "unicast" && (parsed instanceof ipaddr.IPv4 || parsed.match(GLOBAL_UNICAST));
}

/** A relay's WebSocket and its NIP-11 document count as one origin. */
const originOf = ({ origin }: URL): string => origin.replace(/^ws/, "http");

function covers(entry: string, url: URL): boolean {
  if (!entry.includes("://")) return entry === url.hostname;
  return URL.canParse(entry) && originOf(new URL(entry)) === originOf(url);
}

function refusal({ host }: URL): DidactylError {
  const message = `${host} is not at a public address. The owner can allow it under http.allow_private in the config.`;
  return new DidactylError("private_address", message);
}

export function addressGuard(options: GuardOptions = {}): AddressGuard {
  const { allowed = () => [], resolve = (hostname) => lookup(hostname, { all: true }) } = options;
  return (url) => {
    const exempt = allowed().some((entry) => covers(entry, url));
    const mayReach = (address: string): boolean => exempt || isPublicAddress(address);
    const host = url.hostname.replace(/^\[|\]$/g, "");
    if (isIP(host) && !mayReach(host)) throw refusal(url);
    return (hostname, { all }, callback) => {
      resolve(hostname).then(
        (found) => {
          const usable = found.filter(({ address }) => mayReach(address));
          const [first] = usable;
          if (!first) callback(refusal(url), []);
          else if (all) callback(null, usable);
          else callback(null, first.address, first.family);
        },
        (error) => callback(error, []),
      );
    };
  };
}
