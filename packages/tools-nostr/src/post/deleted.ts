import { messageOf } from "@didactyl/core";
import { type Host, identifierOf, readRows } from "@didactyl/nostr";
import type { NostrEvent } from "@didactyl/signer-interface";
import * as z from "zod";

const rowSchema = z.object({ v: z.literal(1), kind: z.int(), d: z.string(), until: z.int() });

type Row = z.output<typeof rowSchema>;

const keyOf = (kind: number, d: string): string => JSON.stringify([kind, d]);

/**
 * Keeps deleted versions out of the mirror. A relay that missed the deletion offers its copy again, and the mirror
 * would hand that on to the others. Gives a function that records a deletion of all versions up to a date.
 */
export function keepDeleted(host: Host): (event: NostrEvent, until: number) => Promise<void> {
  const storage = host.storage("deleted");
  const rows = new Map<string, Row>();
  const warn = (error: unknown): void => host.warn("store", messageOf(error));

  async function sweep(row: Row): Promise<void> {
    rows.set(keyOf(row.kind, row.d), row);
    const held = host.store.peek(row);
    if (held && held.created_at <= row.until) await host.store.forget(row);
  }

  const loaded = readRows(storage, "", rowSchema)
    .then((stored) => Promise.all(stored.map(([, row]) => sweep(row))))
    .catch(warn);
  host.store.onChange((event) => {
    const row = rows.get(keyOf(event.kind, identifierOf(event)));
    if (row) sweep(row).catch(warn);
  });

  return async (event, until) => {
    await loaded;
    const row: Row = { v: 1, kind: event.kind, d: identifierOf(event), until };
    await storage.write({ [encodeURIComponent(keyOf(row.kind, row.d))]: JSON.stringify(row) });
    await sweep(row);
  };
}
