import { eventSchema, type NostrEvent } from "@didactyl/signer-interface";
import { type LocalStorage, readRows } from "@didactyl/util";
import * as z from "zod";
import type { Source } from "./lineage.ts";
import { type Address, addressKey, addressOf } from "./mirror.ts";

const rivalSchema = z.object({
  version: z.literal(1),
  event: eventSchema,
  source: z.object({ isFamiliar: z.boolean(), heldOurs: z.boolean() }),
  /** It waits for the record's owner, not for the store. */
  displaced: z.boolean(),
});

export type Rival = z.output<typeof rivalSchema>;

/** Versions that have yet to be merged with the mirror's. They are on disk, as a relay may drop them meanwhile. */
export interface Rivals {
  all(): Rival[];
  of(address: Address): Rival[];
  /** Whether it waits, or has been merged since the start. */
  knows(event: NostrEvent): boolean;
  add(event: NostrEvent, source: Source, displaced: boolean): Promise<void>;
  remove(event: NostrEvent): Promise<void>;
}

export async function openRivals(storage: LocalStorage): Promise<Rivals> {
  const waiting = new Map(await readRows(storage, "rival/", rivalSchema));
  const merged = new Set<string>();
  const all = (): Rival[] => [...waiting.values()];
  return {
    all,
    of: (address) => all().filter(({ event }) => addressKey(addressOf(event)) === addressKey(address)),
    knows: ({ id }) => waiting.has(id) || merged.has(id),
    add(event, source, displaced) {
      const rival = { version: 1, event, source, displaced } as const;
      waiting.set(event.id, rival);
      return storage.write({ [`rival/${event.id}`]: JSON.stringify(rival) });
    },
    async remove({ id }) {
      await storage.write({ [`rival/${id}`]: undefined });
      waiting.delete(id);
      merged.add(id);
    },
  };
}
