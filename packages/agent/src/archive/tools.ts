import { defineTool, type Tool, type ToolSet } from "@didactyl/core";
import { identifierOf, RECORD } from "@didactyl/nostr";
import { messageOf, onAbort, timerSlot } from "@didactyl/util";
import * as z from "zod";
import type { Thread } from "../threads/threads.ts";
import { entryOf } from "./entry.ts";
import { bytesOf, ERASURE } from "./format.ts";
import { type ArchiveParts, createPages, MAX_ARCHIVE_BYTES, type Pages } from "./pages.ts";
import type { Found, SearchEntries } from "./search.ts";

/** A result stays in the thread, so it is kept well under what a tool may give. */
const MAX_RESULT_BYTES = 8000;
/** Room for `success`, the notice on foreign text, and the notes below. */
const ENVELOPE_BYTES = 400;
/** Lets the rest of what a relay holds arrive. */
const TIDY_DELAY_MS = 30_000;
const LEFT_OUT = "Answers that drew on text by others are left out. To see them, search again with foreign: true.";

export interface OpenArchive extends Pick<Pages, "save"> {
  toolSet: ToolSet;
}

/** The first results that fit, and one at least. */
function fitting(found: Found[], maxBytes: number): Found[] {
  let room = maxBytes;
  return found.filter((each, rank) => {
    room -= bytesOf(each) + 1;
    return room >= 0 || rank === 0;
  });
}

function searchTool({ store }: ArchiveParts, pages: Pages, thread: Thread): Tool {
  let search: SearchEntries | undefined;
  return defineTool({
    name: "history_search",
    description: "Search past conversations by keywords.",
    group: "memory",
    core: true,
    effect: "none",
    reads: ["private", "foreign"],
    resumable: true,
    input: z.object({ query: z.string().trim().min(1).max(1000), foreign: z.boolean().optional() }),
    async run({ query, foreign = false }, call) {
      call.reads(["private"]);
      const { createEntrySearch } = await import("./search.ts");
      search ??= createEntrySearch();
      // This waits for relays that are still sending what they hold, and fails if one has never answered.
      const isWhole = await store.read({ kind: RECORD, d: ERASURE }).then(
        () => true,
        () => false,
      );
      const { entries, unreadable } = await pages.read(thread.all().flatMap((each) => entryOf(each) ?? []));
      const room = Math.min(MAX_RESULT_BYTES, call.maxOutputBytes) - ENVELOPE_BYTES;
      const { found, isForeign } = await search(entries, query, foreign);
      const exchanges = fitting(found, room);
      if (isForeign) call.reads(["private", "foreign"]);
      const incomplete = [
        ...(isWhole ? [] : ["A relay has not answered, and may hold more."]),
        ...(unreadable > 0 ? ["A part of the archive could not be read."] : []),
      ];
      const isCleanOnly = !foreign && !isForeign && exchanges.length > 0;
      return { exchanges, ...(isCleanOnly && { note: LEFT_OUT }), ...(incomplete.length > 0 && { incomplete }) };
    },
  });
}

function historyCommand({ network }: ArchiveParts, pages: Pages, thread: Thread): ToolSet["commands"] {
  const megabytes = (bytes: number): string => (bytes / 1e6).toLocaleString("en", { maximumFractionDigits: 2 });
  async function erase(): Promise<string> {
    const latest = thread.all().reduce((max, { at }) => Math.max(max, at + 1), network.clock.now());
    // The thread goes too, or its next summary would carry the erased words back in.
    await network.storage.write(thread.replace(thread.all(), []));
    try {
      await pages.erase(latest);
    } finally {
      thread.announceChange();
    }
    return "Erased our past conversations, and started a new thread. Memories, tasks and notes stay, and so do the DMs in your own client.";
  }
  return {
    history: {
      help: "/history, /history erase: see how much I keep of our past conversations, or erase it all",
      run(rest) {
        if (/^erase[.!]?$/i.test(rest)) return erase();
        if (rest) throw new Error("Send /history or /history erase. To look something up, just ask me.");
        return (
          `My archive of our past conversations takes ${megabytes(pages.bytes())} MB. Past ${megabytes(MAX_ARCHIVE_BYTES)} MB, the oldest go. ` +
          "/history erase erases it and the current thread for good."
        );
      },
    },
  };
}

export function openArchive(parts: ArchiveParts, thread: Thread): OpenArchive {
  const { clock, stopping, warn } = parts.network;
  const pages = createPages(parts);
  const timer = timerSlot(clock);
  const tidy = (): void =>
    void pages
      .tidy()
      .catch((error) => stopping.aborted || warn("history", `The archive was not tidied. ${messageOf(error)}`));
  const tidySoon = (): void => void (stopping.aborted || timer.set(TIDY_DELAY_MS, tidy));
  parts.store.onChange((event) => event.kind === RECORD && identifierOf(event).startsWith(ERASURE) && tidySoon());
  onAbort(stopping, timer.clear);
  if (parts.store.peek({ kind: RECORD, d: ERASURE })) tidySoon();
  return {
    save: pages.save,
    toolSet: { tools: [searchTool(parts, pages, thread)], commands: historyCommand(parts, pages, thread) },
  };
}
