// Keeps the admin's thread on the relays, as the record `didactyl/history` and its older pages. Runtimes merge by
// exchange id against what the relays held at their last look: a new id was added elsewhere, and a missing one removed.
import { identifierOf, type Network, RECORD, type Records, type Store } from "@didactyl/nostr";
import { byteLength, keyedQueue, messageOf, onAbort, readKey, timerSlot } from "@didactyl/util";
import * as z from "zod";
import { createRetriedTask } from "../retry.ts";
import type { Uses } from "../services.ts";
import { type Exchange, exchangeSchema, fitted, tokensOf } from "./exchange.ts";
import type { Thread } from "./threads.ts";

const HEAD = "didactyl/history";
const SHARED_KEY = "meta/history";
const IDLE_MS = 15_000;
const PAGE_BYTES = 36_000;
/** Beyond the summaries, only the newest exchanges up to this size leave the machine. */
const MAX_TOKENS = 100_000;

/** The head holds the newest exchanges, and counts the pages before it. */
const pageSchema = z.looseObject({
  version: z.literal(1),
  pages: z.int().min(0).max(100).optional(),
  exchanges: z.array(exchangeSchema),
});

export interface History {
  /** Stores the thread once it has been idle for a while. */
  saveSoon(): void;
  /** Stores it now, if it changed. */
  flush(): Promise<void>;
}

/** Reasoning can be far longer than the answer, and an exchange is whole without it. */
function withoutNative(exchange: Exchange): Exchange {
  const steps = exchange.steps.map((step) =>
    step.role === "tool"
      ? step
      : { ...step, native: undefined, calls: step.calls?.map((call) => ({ ...call, native: undefined })) },
  );
  return { ...exchange, steps };
}

function withinPage(exchange: Exchange): Exchange {
  let result = exchange;
  for (let tokens = PAGE_BYTES / 4; byteLength(JSON.stringify(result)) > PAGE_BYTES && tokens > 100; tokens /= 2) {
    result = fitted(withoutNative(exchange), tokens);
  }
  return result;
}

/** Oldest first, so that a new exchange changes only the last page. */
function paged(exchanges: Exchange[]): Exchange[][] {
  let left = MAX_TOKENS;
  const kept = exchanges.toReversed().filter((exchange) => {
    left -= tokensOf(exchange);
    return left >= 0 || exchange.kind === "summary";
  });
  const pages: Exchange[][] = [[]];
  let bytes = 0;
  for (const exchange of kept.reverse().map(withinPage)) {
    const size = byteLength(JSON.stringify(exchange));
    if (bytes > 0 && bytes + size > PAGE_BYTES) {
      pages.push([]);
      bytes = 0;
    }
    pages.at(-1)?.push(exchange);
    bytes += size;
  }
  return pages;
}

/** Resolves once it has taken in what other runtimes stored. */
export async function openHistory(
  { network, store, records, emit }: Uses<"emit"> & { network: Network; store: Store; records: Records },
  thread: Thread,
): Promise<History> {
  const { storage, signer, clock, stopping, warn } = network;
  const queue = keyedQueue();
  const pageName = (index: number): string => `${HEAD}/${index + 1}`;
  /** The exchanges that were on the relays when we last looked: the common ancestor of a three-way merge. */
  let shared = new Set(await readKey(storage, SHARED_KEY, z.array(z.string())));
  let isDirty = false;
  let isWriting = false;
  const idle = timerSlot(clock);

  async function remember(exchanges: Exchange[], gone: Exchange[] = [], added: Exchange[] = []): Promise<void> {
    shared = new Set(exchanges.map(({ id }) => id));
    await storage.write({ ...thread.replace(gone, added), [SHARED_KEY]: JSON.stringify([...shared]) });
  }

  async function merge(how: "peek" | "read"): Promise<void> {
    const head = await records.json(HEAD, pageSchema)[how]();
    if (!head) return;
    const names = Array.from({ length: head.pages ?? 0 }, (_, index) => pageName(index));
    const pages = await Promise.all(names.map((name) => records.json(name, pageSchema)[how]()));
    const theirs = [...pages, head].flatMap((page) => page?.exchanges ?? []);
    const stored = new Set(theirs.map(({ id }) => id));
    const ours = new Set(thread.all().map(({ id }) => id));
    const gone = thread.all().filter(({ id }) => shared.has(id) && !stored.has(id));
    const added = new Map(theirs.filter(({ id }) => !shared.has(id) && !ours.has(id)).map((each) => [each.id, each]));
    await remember(theirs, gone, [...added.values()]);
    if (gone.length + added.size > 0) emit("change", { what: "history" });
  }

  async function write(): Promise<void> {
    if (!isDirty || !signer.nip44) return;
    await merge("read");
    isDirty = false;
    isWriting = true;
    try {
      const pages = paged(thread.all());
      const put = async (name: string, text: string): Promise<void> => {
        if ((await records.peek(name)) !== text) await records.edit(name, () => text, { background: true });
      };
      const older = pages.slice(0, -1);
      await Promise.all(
        older.map((exchanges, index) => put(pageName(index), JSON.stringify({ version: 1, exchanges }))),
      );
      await records
        .json(HEAD, pageSchema)
        .edit((head) => ({ ...head, version: 1, pages: older.length, exchanges: pages.at(-1) ?? [] }), {
          background: true,
        });
      await remember(pages.flat());
      const inUse = older.map((_, index) => pageName(index));
      await Promise.all(records.names(`${HEAD}/`).map((name) => inUse.includes(name) || put(name, "")));
    } catch (error) {
      isDirty = true;
      throw error;
    } finally {
      isWriting = false;
    }
  }

  const saving = createRetriedTask(network, "Storing the conversation", () => queue.run("", write));
  const takeIn = (): Promise<void> =>
    queue.run("", () => merge("peek")).catch((error) => warn("history", messageOf(error)));

  function saveSoon(): void {
    isDirty = true;
    idle.set(IDLE_MS, saving.start);
  }

  store.onChange((event) => {
    if (event.kind === RECORD && identifierOf(event).startsWith(HEAD) && !isWriting) void takeIn();
  });
  onAbort(stopping, idle.clear);

  await takeIn();
  // A crash may have come before the last exchanges were stored.
  const newest = thread.all().at(-1);
  if (newest ? !shared.has(newest.id) : shared.size > 0) saveSoon();

  return {
    saveSoon,
    flush() {
      idle.clear();
      return saving.run();
    },
  };
}
