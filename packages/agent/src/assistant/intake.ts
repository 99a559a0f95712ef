import { DAY, keyedQueue, seconds } from "@didactyl/util";
import type { OwnMessage } from "../channels/channel.ts";
import { pruneRows } from "../intake/prune-rows.ts";
import type { Recorder } from "../intake/record.ts";
import type { Uses } from "../services.ts";

const ASKED = "asked/";
const KEPT_SECONDS = 2 * DAY;

/** An assistant hears only its own app, so all that it has to screen out is a message whose `id` it has had before. */
export async function openIntake(
  { storage, clock, stopping }: Uses<"storage" | "clock" | "stopping">,
  record: Recorder,
): Promise<(messages: OwnMessage[]) => Promise<void>> {
  await pruneRows(storage, ASKED, stopping, (row) => Number(row) < seconds(clock) - KEPT_SECONDS);
  const queue = keyedQueue();
  return (messages) =>
    queue.run("", async () => {
      for (const message of messages) {
        const { id, sender, askId } = message;
        if (askId !== undefined && (await storage.get(ASKED + id))) continue;
        const asker = { channel: "api", via: "api", id, from: sender, createdAt: seconds(clock) };
        await record("admin", asker, message, askId === undefined ? {} : { [ASKED + id]: String(asker.createdAt) });
      }
    });
}
