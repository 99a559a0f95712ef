// Gets the admin's DMs to a relay. When a connection drops before the relay's OK, nobody can tell whether the message
// is there. So each is saved first, and the very same events are sent until a relay confirms them, also after a reload.
import { type DmClient, type PreparedMessage, preparedMessageSchema } from "@didactyl/nostr";
import { backoff, codeOf, DAY, type LocalStorage, readRows, systemClock, timerSlot } from "@didactyl/util";
import * as z from "zod";

const ROWS = "chat-unconfirmed/";
const LONGEST_WAIT_MS = 5 * 60_000;

const rowSchema = z.object({ version: z.literal(1), at: z.number(), message: preparedMessageSchema });
type Row = z.output<typeof rowSchema>;

export interface Deliveries {
  /** Resolves once a relay has the message, or may have it. Rejects only if it has not arrived and never will. */
  deliver(message: PreparedMessage): Promise<void>;
  /** Whether the message with this id may or may not have arrived, and is being sent again. */
  isUnconfirmed(id: string | undefined): boolean;
  /** Ends the sending of a message that is known to have arrived. */
  confirm(id: string): void;
  /** Sends the unconfirmed messages again now, oldest first. */
  retry(): void;
  /** Takes up those that an earlier page left. Call it once the client has started. */
  resume(): Promise<void>;
}

export function createDeliveries(client: DmClient, storage: LocalStorage, onChange: () => void): Deliveries {
  const unconfirmed = new Map<string, Row>();
  const timer = timerSlot(systemClock);
  let failures = 0;
  let isRetrying = false;

  /** A failed write costs only the retry after a reload, so it does not hold up the message. */
  const write = (id: string, row?: Row): Promise<void> =>
    storage.write({ [ROWS + id]: row && JSON.stringify(row) }).catch(() => {});
  const retryLater = (): void => timer.set(backoff(failures++, LONGEST_WAIT_MS), retry);

  function confirm(id: string): void {
    if (!unconfirmed.delete(id)) return;
    void write(id);
    onChange();
  }

  async function retry(): Promise<void> {
    if (isRetrying) return;
    isRetrying = true;
    for (const [id, { at, message }] of unconfirmed) {
      try {
        // An agent does not act on a message that is older.
        if (Date.now() - at < DAY * 1000) await client.deliver(message);
        confirm(id);
      } catch {
        // Whatever a relay says now, it may have stored the first attempt.
      }
    }
    isRetrying = false;
    if (unconfirmed.size > 0) retryLater();
    else failures = 0;
  }

  async function attempt(message: PreparedMessage): Promise<void> {
    const row: Row = { version: 1, at: Date.now(), message };
    await write(message.id, row);
    try {
      await client.deliver(message);
    } catch (error) {
      if (codeOf(error) !== "unconfirmed") throw error;
      unconfirmed.set(message.id, row);
      retryLater();
    } finally {
      if (!unconfirmed.has(message.id)) await write(message.id);
    }
  }

  return {
    confirm,
    async resume() {
      // Another tab's first attempt may yet fail for certain, and then its message must not be sent from here.
      const stored = await navigator.locks.request(ROWS, () => readRows(storage, ROWS, rowSchema));
      for (const [id, row] of stored.sort(([, a], [, b]) => a.at - b.at)) unconfirmed.set(id, row);
      onChange();
      await retry();
    },
    retry: () => void retry(),
    isUnconfirmed: (id = "") => unconfirmed.has(id),
    deliver: async (message) => navigator.locks.request(ROWS, { mode: "shared" }, () => attempt(message)),
  };
}
