import { eventSchema, type NostrEvent } from "@didactyl/signer-interface";
import { type Changes, type LocalStorage, readRows } from "@didactyl/util";
import * as z from "zod";
import { identifierOf, newestFirst } from "../events.ts";

/** Names one of our own replaceable events: its kind, and for an addressable kind its `d` tag. */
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
  /** Whether it beats the version held, by NIP-01, and is not one that was deleted. */
  isNewer(event: NostrEvent): boolean;
  /** The date of the newest version that relays are known to have had, or -1. A new version must be dated after it. */
  publishedAt(address: Address): number;
  /** Raises that date, and gives the storage change that saves it. */
  notePublished(address: Address, date: number): Changes;
  /** The storage change that saves it. The caller writes it, so that it can be part of a larger atomic write. */
  row(event: NostrEvent): Changes;
  set(event: NostrEvent): void;
  /** Drops the versions dated up to `until`, by default the one held, and keeps them out for good. */
  forget(address: Address, until?: number): Promise<void>;
  /** The date up to which its versions are deleted, or -1. */
  deletedUntil(address: Address): number;
}

export async function openMirror(storage: LocalStorage): Promise<Mirror> {
  const events = new Map(await readRows(storage, "mirror/", eventSchema));
  const deleted = new Map(await readRows(storage, "mirror-deleted/", z.int()));
  const deletedUntil = (address: Address): number => deleted.get(addressKey(address)) ?? -1;
  const published = new Map(await readRows(storage, "mirror-published/", z.int()));
  const publishedAt = (address: Address): number =>
    Math.max(published.get(addressKey(address)) ?? -1, deletedUntil(address));
  return {
    deletedUntil,
    publishedAt,
    notePublished(address, date) {
      published.set(addressKey(address), Math.max(date, publishedAt(address)));
      return { [`mirror-published/${addressKey(address)}`]: String(publishedAt(address)) };
    },
    get: (address) => events.get(addressKey(address)),
    all: () => [...events.values()],
    isNewer(event) {
      const held = events.get(addressKey(addressOf(event)));
      return event.created_at > deletedUntil(addressOf(event)) && (!held || newestFirst(event, held) < 0);
    },
    row: (event) => ({ [`mirror/${addressKey(addressOf(event))}`]: JSON.stringify(event) }),
    set: (event) => void events.set(addressKey(addressOf(event)), event),
    async forget(address, until) {
      const key = addressKey(address);
      const heldDate = events.get(key)?.created_at ?? -1;
      const date = Math.max(until ?? heldDate, deletedUntil(address));
      deleted.set(key, date);
      if (heldDate <= date) events.delete(key);
      await storage.write({
        [`mirror-deleted/${key}`]: String(date),
        ...(!events.has(key) && { [`mirror/${key}`]: undefined, [`mirror-published/${key}`]: undefined }),
      });
    },
  };
}
