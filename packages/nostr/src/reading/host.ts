import type { NostrEvent } from "@didactyl/signer-interface";
import type { Host } from "../host.ts";
import type { Filter } from "../transport.ts";

/** The part of a tool pack's host that reading needs. Pass the same object each time, since caches are kept by it. */
export type ReadingHost = Pick<
  Host,
  "pubkey" | "transport" | "clock" | "curve" | "directory" | "storage" | "fetch" | "admin" | "isAdmin"
>;

/** Fetches what our usual relays lacked from the own relays of `writers`. It does not reject. */
export type LookUp = (filter: Filter, writers: string[]) => Promise<NostrEvent[]>;

export const HEX = /^[0-9a-f]{64}$/;

/** Gives each host one value, made when it is first asked for. */
export function oneForEachHost<Key extends object, Value>(make: (host: Key) => Value): (host: Key) => Value {
  const made = new WeakMap<Key, Value>();
  return (host) => {
    const value = made.get(host) ?? make(host);
    made.set(host, value);
    return value;
  };
}

/** Lists of up to 200 keys or ids: 13 kB, which is under the message limit of common relays. */
export function inBatches(values: string[]): string[][] {
  return Array.from({ length: Math.ceil(values.length / 200) }, (_, at) => values.slice(at * 200, (at + 1) * 200));
}
