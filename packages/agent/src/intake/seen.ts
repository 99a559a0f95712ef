import { WRAP_LOOK_BACK } from "@didactyl/nostr";
import { type Changes, type Clock, DAY, type LocalStorage, readKey, seconds } from "@didactyl/util";
import * as z from "zod";

const FLOOR_KEY = "meta/floor";
const PRUNE_PAGE = 500;
/** How late a message may reach a relay and still be noticed. */
const KEPT_SECONDS = 2 * DAY;

/** Which messages and events were handled: each by a row, and all that are dated before the `floor` without one. */
export interface Seen {
  /** In seconds. It begins at the first start. */
  floor(): number;
  has(id: string): Promise<boolean>;
  row(id: string, createdAt: number): Changes;
  /** Raises the floor and drops the rows below it. Call only when every relay has handed over all that it holds. */
  prune(signal: AbortSignal): Promise<void>;
  /** Never lowers it. */
  raiseFloor(to: number): Promise<void>;
}

export async function openSeen(storage: LocalStorage, clock: Clock): Promise<Seen> {
  const stored = await readKey(storage, FLOOR_KEY, z.int());
  let floor = stored ?? seconds(clock);
  if (stored === undefined) await storage.write({ [FLOOR_KEY]: String(floor) });
  async function raiseFloor(to: number): Promise<void> {
    if (to <= floor) return;
    await storage.write({ [FLOOR_KEY]: String(to) });
    floor = Math.max(floor, to);
  }
  return {
    raiseFloor,
    floor: () => floor,
    has: async (id) => (await storage.get(`seen/${id}`)) !== undefined,
    row: (id, createdAt) => ({ [`seen/${id}`]: String(createdAt) }),
    async prune(signal) {
      const raised = seconds(clock) - KEPT_SECONDS;
      if (raised <= floor) return;
      await raiseFloor(raised);
      for (let after: string | undefined = ""; after !== undefined && !signal.aborted; ) {
        const page = await storage.list("seen/", { after, limit: PRUNE_PAGE });
        const old = page.filter(([, createdAt]) => Number(createdAt) < raised - WRAP_LOOK_BACK);
        if (old.length > 0) await storage.write(Object.fromEntries(old.map(([key]) => [key, undefined])));
        after = page.at(PRUNE_PAGE - 1)?.[0];
      }
    },
  };
}
