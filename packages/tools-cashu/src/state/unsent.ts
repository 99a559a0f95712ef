import type { Host, Parcel } from "@didactyl/nostr";
import { type Changes, type LocalStorage, readRows } from "@didactyl/util";
import * as z from "zod";
import { PENDING } from "../constants.ts";

const rowSchema = z.object({
  /** Also the order of sending: ecash for a payee, new token events, the deletion of old ones, and anything else. */
  role: z.enum(["payment", "tokens", "deletion", "note"]),
  // Only the list of events is checked here. The outbox checks the rest.
  parcel: z.custom<Parcel>((value) => z.object({ events: z.array(z.unknown()).min(1) }).safeParse(value).success),
});
/** Signed events that go out together, and where they go. */
export type Outgoing = z.output<typeof rowSchema>;

/**
 * Events that an operation must send. They are stored in the same write that ends the operation, and handed to the
 * outbox afterwards, so a crash between the two loses none.
 */
export interface UnsentQueue {
  /** The storage changes that queue these events, for the caller to write. */
  rows(messages: Outgoing[]): Changes;
  /** Sends what is queued, and returns the roles of whatever no relay has taken yet. */
  flush(): Promise<Outgoing["role"][]>;
}

export function createUnsentQueue(host: Host, storage: LocalStorage): UnsentQueue {
  /** Drops token events that were replaced before any relay took them. Relays may refuse those as deleted. */
  async function withoutReplaced({ role, parcel }: Outgoing): Promise<Parcel> {
    if (role !== "tokens") return parcel;
    const gone = await Promise.all(parcel.events.map(({ id }) => storage.get(`gone/${id}`)));
    return { ...parcel, events: parcel.events.filter((_, index) => !gone[index]) };
  }

  return {
    rows: (messages) =>
      Object.fromEntries(messages.map((each) => [PENDING.unsent + each.parcel.events[0]?.id, JSON.stringify(each)])),
    async flush() {
      const rows = await readRows(storage, PENDING.unsent, rowSchema);
      const left: Outgoing["role"][] = [];
      for (const role of rowSchema.shape.role.options) {
        // The old token events must stay on the relays until one of them has the new ones.
        if (role === "deletion" && left.includes("tokens")) continue;
        const sent = rows
          .filter(([, outgoing]) => outgoing.role === role)
          .map(async ([id, outgoing]) => {
            const parcel = await withoutReplaced(outgoing);
            const isTaken = parcel.events.length === 0 || (await host.send([parcel])).answered.length > 0;
            if (!isTaken) left.push(role);
            // The outbox retries by itself. Token events also stay here until taken, because deletions wait for them.
            if (isTaken || role !== "tokens") await storage.write({ [PENDING.unsent + id]: undefined });
          });
        await Promise.all(sent);
      }
      return left;
    },
  };
}
