import type { Host, Parcel } from "@didactyl/nostr";
import { type Changes, type LocalStorage, readRows } from "@didactyl/util";
import * as z from "zod";
import { OPEN } from "../names.ts";

const rowSchema = z.object({
  role: z.enum(["payment", "tokens", "deletion", "note"]),
  // The outbox checks the rest.
  parcel: z.custom<Parcel>((value) => z.object({ events: z.array(z.unknown()).min(1) }).safeParse(value).success),
});
export type Letter = z.output<typeof rowSchema>;

/** Signed events that are written down in the same step as the operation's end, and handed to the outbox after it. */
export interface Post {
  rows(letters: Letter[]): Changes;
  /** Gives the roles of what no relay has taken yet. */
  flush(): Promise<Letter["role"][]>;
}

export function openPost(host: Host, storage: LocalStorage): Post {
  /** Token events that were replaced before any relay took them are not needed, and may be refused as deleted. */
  async function current({ role, parcel }: Letter): Promise<Parcel> {
    if (role !== "tokens") return parcel;
    const gone = await Promise.all(parcel.events.map(({ id }) => storage.get(`gone/${id}`)));
    return { ...parcel, events: parcel.events.filter((_, index) => !gone[index]) };
  }

  return {
    rows: (letters) =>
      Object.fromEntries(letters.map((each) => [OPEN.unsent + each.parcel.events[0]?.id, JSON.stringify(each)])),
    async flush() {
      const rows = await readRows(storage, OPEN.unsent, rowSchema);
      const left: Letter["role"][] = [];
      for (const role of rowSchema.shape.role.options) {
        // Until a relay has the new token events, the old ones are all that the relays hold.
        if (role === "deletion" && left.includes("tokens")) continue;
        const sent = rows
          .filter(([, letter]) => letter.role === role)
          .map(async ([id, letter]) => {
            const parcel = await current(letter);
            const isTaken = parcel.events.length === 0 || (await host.send([parcel])).answered.length > 0;
            if (!isTaken) left.push(role);
            // The outbox goes on trying the others by itself.
            if (isTaken || role !== "tokens") await storage.write({ [OPEN.unsent + id]: undefined });
          });
        await Promise.all(sent);
      }
      return left;
    },
  };
}
