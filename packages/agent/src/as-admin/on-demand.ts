// The part of acting as the admin that an agent always has. The rest (as-admin.ts) is loaded when it is first needed.
import { identifierOf, type Store } from "@didactyl/nostr";
import { lazily } from "../lazily.ts";
import { createRetriedTask } from "../retry.ts";
import type { AdminActs, AsAdminParts } from "./as-admin.ts";

/** How the names of scheduled posts' records begin. */
export const SCHEDULED = "didactyl/scheduled/";

export interface AsAdminOnDemand {
  load(): Promise<AdminActs>;
  /** Call when this runtime becomes the active one. */
  sync(): void;
}

export function createAsAdminOnDemand(parts: Omit<AsAdminParts, "wake"> & { store: Store }): AsAdminOnDemand {
  const { network, store, records, isActive } = parts;
  const load = lazily(async () => (await import("./as-admin.ts")).createAsAdmin({ ...parts, wake: sync }));
  const task = createRetriedTask(network, "A scheduled post", async () => (await load()).publishDue());
  function sync(): void {
    if (isActive() && records.names(SCHEDULED).length > 0) task.start();
  }
  store.onChange((event) => identifierOf(event).startsWith(SCHEDULED) && sync());
  return { load, sync };
}
