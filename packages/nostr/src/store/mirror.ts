import { eventSchema, type NostrEvent } from "@didactyl/signer-interface";
import { identifierOf, newestFirst } from "../events.ts";
import { readRows } from "../runtime.ts";
import type { Changes, LocalStorage } from "../storage.ts";

/** One of our own replaceable events. */
export interface Address {
  kind: number;
  d?: string;
}

export function addressKey({ kind, d = "" }: Address): string {
  return `${kind}/${encodeURIComponent(d.replace(/\p{Surrogate}/gu, "\ufffd"))}`;
}

export function addressOf(event: NostrEvent): Address {
  return { kind: event.kind, d: identifierOf(event) };
}

/** The newest known version of each of our replaceable events, as signed, in memory and on disk. */
export interface Mirror {
  get(address: Address): NostrEvent | undefined;
  all(): NostrEvent[];
  /** Whether it beats the version held, by NIP-01. */
  isNewer(event: NostrEvent): boolean;
  /** The write that keeps it, for the caller to make. */
  row(event: NostrEvent): Changes;
  set(event: NostrEvent): void;
  forget(address: Address): Promise<void>;
}

export async function openMirror(storage: LocalStorage): Promise<Mirror> {
  const events = new Map(await readRows(storage, "mirror/", eventSchema));
  return {
    get: (address) => events.get(addressKey(address)),
    all: () => [...events.values()],
    isNewer(event) {
      const held = events.get(addressKey(addressOf(event)));
      return !held || newestFirst(event, held) < 0;
    },
    row: (event) => ({ [`mirror/${addressKey(addressOf(event))}`]: JSON.stringify(event) }),
    set: (event) => void events.set(addressKey(addressOf(event)), event),
    async forget(address) {
      events.delete(addressKey(address));
      await storage.write({ [`mirror/${addressKey(address)}`]: undefined });
    },
  };
}
