import { ADMIN, CALLS } from "../runs/schema.ts";
import type { Uses } from "../services.ts";
import type { Threads } from "../threads/threads.ts";
import type { Commands } from "./commands.ts";

/** /new, which empties the thread that it is given in. */
export function newThreadCommand({ storage, threads }: Uses<"storage"> & { threads: Threads }): Commands {
  return {
    new: {
      help: "/new: start a clean thread",
      async run(_, { conversation }) {
        const thread = await threads.open(conversation === CALLS ? ADMIN : conversation);
        await storage.write(thread.replace(thread.all(), []));
        thread.announceChange();
        return "Started a new thread.";
      },
    },
  };
}
