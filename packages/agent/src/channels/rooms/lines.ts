// What was lately said in each NIP-17 room. Relays cannot be asked for one room's messages, so they are kept here.
import { type Changes, DAY, keyedQueue, parseJson, readRows, seconds, startOf } from "@didactyl/util";
import * as z from "zod";
import { pruneRows } from "../../intake/prune-rows.ts";
import type { Uses } from "../../services.ts";

const PREFIX = "room-lines/";
/** How many of a room's messages a run is shown, and how much of each. */
export const MAX_LINES = 30;
export const MAX_LINE_CHARACTERS = 1000;
/** Our own are kept for longer, to tell a reply to one of them. */
const MAX_OWN_LINES = 100;
const KEPT_SECONDS = 14 * DAY;

const rowSchema = z.object({
  version: z.literal(1),
  id: z.string(),
  from: z.string(),
  text: z.string(),
  createdAt: z.number(),
  expiresAt: z.number().optional(),
  /** Orders the messages of one second, by their arrival. */
  order: z.number(),
});

/** One message in a room or a group. Times are in seconds. */
export type Line = Omit<z.output<typeof rowSchema>, "version" | "order">;

export interface Lines {
  /** Oldest first. */
  of(room: string): Promise<Line[]>;
  find(room: string, id: string): Promise<Line | undefined>;
  row(room: string, line: Line): Changes;
  /** Adds them, and drops the oldest. */
  add(room: string, lines: Line[]): Promise<void>;
  /** Deletes what is old or has expired, in all rooms. */
  prune(): Promise<void>;
}

export function createLines({
  pubkey,
  storage,
  clock,
  stopping,
}: Uses<"pubkey" | "storage" | "clock" | "stopping">): Lines {
  const queue = keyedQueue();
  let order = 0;
  const isInForce = ({ createdAt, expiresAt = Number.POSITIVE_INFINITY }: Line): boolean =>
    seconds(clock) < Math.min(createdAt + KEPT_SECONDS, expiresAt);

  function inForce(text = ""): Line | undefined {
    const line = rowSchema.safeParse(parseJson(text)).data;
    return line && isInForce(line) ? line : undefined;
  }

  async function of(room: string): Promise<Line[]> {
    const rows = await readRows(storage, `${PREFIX}${room}/`, rowSchema);
    return rows
      .map(([, line]) => line)
      .filter(isInForce)
      .sort((a, b) => a.createdAt - b.createdAt || a.order - b.order);
  }

  const row: Lines["row"] = (room, line) => {
    order = Math.max(order + 1, clock.now());
    // A message from the future must not stay the newest.
    const createdAt = Math.min(line.createdAt, seconds(clock));
    const text = startOf(line.text, MAX_LINE_CHARACTERS + 1);
    return { [`${PREFIX}${room}/${line.id}`]: JSON.stringify({ ...line, version: 1, text, createdAt, order }) };
  };

  return {
    of,
    row,
    find: async (room, id) => inForce(await storage.get(`${PREFIX}${room}/${id}`)),
    add: (room, lines) =>
      queue.run(room, async () => {
        const known = new Set((await of(room)).map(({ id }) => id));
        const fresh = lines.filter((line) => !known.has(line.id) && isInForce(line));
        if (fresh.length === 0) return;
        await storage.write(Object.assign({}, ...fresh.map((line) => row(room, line))));
        const all = await of(room);
        // One more than is shown, as the message that a run answers is among them.
        const kept = new Set([
          ...all.slice(-MAX_LINES - 1),
          ...all.filter(({ from }) => from === pubkey).slice(-MAX_OWN_LINES),
        ]);
        const gone = all.filter((line) => !kept.has(line));
        if (gone.length > 0)
          await storage.write(Object.fromEntries(gone.map(({ id }) => [`${PREFIX}${room}/${id}`, undefined])));
      }),
    prune: () => pruneRows(storage, PREFIX, stopping, (text) => !inForce(text)),
  };
}
