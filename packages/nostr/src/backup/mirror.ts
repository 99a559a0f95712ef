import type { NostrEvent } from "@didactyl/signer-interface";
import type { LocalStorage } from "@didactyl/util";
import { hasVersions } from "../events.ts";
import { openMirror } from "../store/mirror.ts";

/**
 * The store's copies of its replaceable events. Safe beside a running agent.
 *
 * @example
 * const backup = formatBackup(await mirroredEvents(storage));
 */
export async function mirroredEvents(storage: LocalStorage): Promise<NostrEvent[]> {
  return (await openMirror(storage)).all();
}

/**
 * Gives the store those of these verified events that are newer than its own. No agent may be running on `storage`.
 *
 * @example
 * await keepInMirror(storage, parseBackup(text, pubkey).events);
 */
export async function keepInMirror(storage: LocalStorage, events: NostrEvent[]): Promise<void> {
  const mirror = await openMirror(storage);
  const changes = {};
  for (const event of events) {
    if (!hasVersions(event) || !mirror.isNewer(event)) continue;
    mirror.set(event);
    Object.assign(changes, mirror.row(event));
  }
  await storage.write(changes);
}
