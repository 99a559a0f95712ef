// The rooms and groups that the agent is in, and since when. What was said there before is not answered.
//
// Each has a row in local storage. The dates are also kept in a record on the relays, so that a runtime which takes over
// knows of a room that it never heard, and can tell a mention that was left unanswered from old history.
import { isSignerAway, type Network, type Records } from "@didactyl/nostr";
import { keyedQueue, readRows } from "@didactyl/util";
import * as z from "zod";
import { createRetriedTask } from "../../retry.ts";
import { MEMBERSHIPS } from "./names.ts";

const RECORD = "didactyl/rooms";
/** Past this, the one that was entered first is left out of the record. */
const MAX_RECORDED = 300;

const rowSchema = z.object({
  version: z.literal(1),
  /** In seconds. */
  since: z.number(),
  /** For a NIP-17 room: everyone in it but us. */
  members: z.array(z.string()).optional(),
  /** For a group: its relay has answered our request to join. */
  hasAsked: z.boolean().optional(),
  /** For a group: the last refusal of which the admin was told, and when. */
  told: z.object({ reason: z.string(), at: z.number() }).optional(),
  /** The row stays until the record has lost its entry. */
  hasLeft: z.boolean().optional(),
});
const recordSchema = z.looseObject({ version: z.literal(1), since: z.record(z.string(), z.number()).default({}) });

export type Membership = Omit<z.output<typeof rowSchema>, "version">;

/** A key is a hash of a room's members, or of a group's address. */
export interface Memberships {
  all(): [key: string, Membership][];
  get(key: string): Membership | undefined;
  /** When any runtime of the key came in, or undefined if none has. */
  since(key: string): Promise<number | undefined>;
  /** Does nothing if there is a row already. */
  enter(key: string, membership: Membership): Promise<void>;
  /** Does nothing unless there is a row. */
  update(key: string, change: Partial<Membership>): Promise<void>;
  /** Brings the record up to date, in the background. */
  publish(): void;
}

export async function openMemberships({
  network,
  records,
}: {
  network: Network;
  records: Records;
}): Promise<Memberships> {
  const { storage } = network;
  const rows = new Map<string, Membership>(await readRows(storage, MEMBERSHIPS, rowSchema));
  const record = records.json(RECORD, recordSchema);
  const queue = keyedQueue();
  /** Entered again before the record lost the earlier date. */
  const reentered = new Set<string>();
  const get: Memberships["get"] = (key) => (rows.get(key)?.hasLeft ? undefined : rows.get(key));

  async function write(key: string, row: Membership | undefined): Promise<void> {
    await storage.write({ [MEMBERSHIPS + key]: row && JSON.stringify({ ...row, version: 1 }) });
    if (row) rows.set(key, row);
    else rows.delete(key);
  }

  /** The dates that the record should have, or undefined if it has them. */
  function updated(before: Record<string, number> = {}): Record<string, number> | undefined {
    const dates = new Map(Object.entries(before));
    for (const [key, { since, hasLeft }] of rows) {
      if (hasLeft) dates.delete(key);
      else if (!dates.has(key) || reentered.has(key)) dates.set(key, since);
    }
    const kept = [...dates].sort(([, a], [, b]) => b - a).slice(0, MAX_RECORDED);
    const isSame = kept.length === Object.keys(before).length && kept.every(([key, since]) => before[key] === since);
    return isSame ? undefined : Object.fromEntries(kept);
  }

  const publishing = createRetriedTask(network, "Storing which rooms I am in", () =>
    queue.run("record", async () => {
      const left = [...rows].filter(([, { hasLeft }]) => hasLeft);
      if (updated((await record.peek())?.since))
        await record.edit(
          (current) => {
            const since = updated(current?.since);
            return since && { ...current, version: 1, since };
          },
          { background: true },
        );
      for (const [key, row] of left)
        await queue.run("rows", async () => rows.get(key) === row && write(key, undefined));
    }),
  );

  return {
    all: () => [...rows].filter(([key]) => get(key)),
    get,
    async since(key) {
      const stored = await record.peek().catch((error) => {
        if (isSignerAway(error)) throw error;
        return undefined;
      });
      const isOutdated = rows.get(key)?.hasLeft || reentered.has(key);
      return (isOutdated ? undefined : stored?.since[key]) ?? get(key)?.since;
    },
    enter: (key, membership) =>
      queue.run("rows", async () => {
        if (get(key)) return;
        if (rows.has(key)) reentered.add(key);
        await write(key, membership);
        publishing.start();
      }),
    update: (key, change) =>
      queue.run("rows", async () => {
        const row = get(key);
        if (row) await write(key, { ...row, ...change });
        if (change.hasLeft) publishing.start();
      }),
    publish: publishing.start,
  };
}
