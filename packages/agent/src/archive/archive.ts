// The archive keeps what has left the admin's thread, so that `history_search` can find it. The thread itself is on
// the relays already (threads/history.ts), so a conversation costs the archive no write until some of it leaves.
//
// 1. An exchange that leaves becomes a local row, in the write that removes it (entry.ts).
// 2. Before the shorter thread goes to the relays, those rows move into pages (pages.ts).
// 3. A search reads the thread, the rows and the pages (search.ts).
//
// This file and entry.ts are all that a start loads.

import type { ToolSet } from "@didactyl/core";
import type { Thread } from "../threads/threads.ts";
import { archiveRows, WAITING } from "./entry.ts";
import type { ArchiveParts } from "./pages.ts";
import type { OpenArchive } from "./tools.ts";

export interface Archive {
  /** Whether rows are waiting, as after a crash. */
  isBehind(): Promise<boolean>;
  /** Moves the rows that are waiting into pages. */
  save(): Promise<void>;
  /** `history_search` and `/history`. */
  tools(): Promise<ToolSet>;
}

export function createArchive(parts: ArchiveParts, thread: Thread): Archive {
  const isBehind = async (): Promise<boolean> => (await parts.network.storage.list(WAITING, { limit: 1 })).length > 0;
  let opened: OpenArchive | undefined;
  async function open(): Promise<OpenArchive> {
    const { openArchive } = await import("./tools.ts");
    opened ??= openArchive(parts, thread);
    return opened;
  }
  thread.onLeave(archiveRows);
  return {
    isBehind,
    async save() {
      if (await isBehind()) await (await open()).save();
    },
    tools: async () => (await open()).toolSet,
  };
}
