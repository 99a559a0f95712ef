import type { NostrEvent } from "@didactyl/signer-interface";
import { type LocalStorage, readRows } from "@didactyl/util";
import * as z from "zod";
import { withoutLineage } from "./lineage.ts";
import { addressKey, addressOf } from "./mirror.ts";

/** Which version of each address each relay has shown or accepted. */
export interface Holdings {
  saw(relay: string, event: NostrEvent): void;
  /** Whether the relay has it, as far as we know since the start. */
  has(relay: string, event: NostrEvent): boolean;
  anyHas(event: NostrEvent): boolean;
  /** Whether it is the last version with a lineage that the relay had, even before a restart. */
  had(relay: string, event: NostrEvent): boolean;
  clear(relay: string): void;
}

export async function openHoldings(storage: LocalStorage): Promise<Holdings> {
  const lasting = new Map(await readRows(storage, "held/", z.string()));
  const byRelay = new Map<string, Map<string, string>>();
  const keyOf = (event: NostrEvent): string => addressKey(addressOf(event));
  const rowOf = (relay: string, event: NostrEvent): string => `${encodeURIComponent(relay)}/${keyOf(event)}`;
  const has: Holdings["has"] = (relay, event) => byRelay.get(relay)?.get(keyOf(event)) === event.id;
  return {
    has,
    anyHas: (event) => [...byRelay.keys()].some((relay) => has(relay, event)),
    had: (relay, event) => lasting.get(rowOf(relay, event)) === event.id,
    clear: (relay) => void byRelay.delete(relay),
    saw(relay, event) {
      byRelay.set(relay, (byRelay.get(relay) ?? new Map()).set(keyOf(event), event.id));
      const row = rowOf(relay, event);
      if (withoutLineage(event.tags).length === event.tags.length || lasting.get(row) === event.id) return;
      lasting.set(row, event.id);
      // Without the row, a version by another program is merged with ours rather than put in its place.
      storage.write({ [`held/${row}`]: JSON.stringify(event.id) }).catch(() => {});
    },
  };
}
