// Keeps the admin's thread on the relays, as the record `didactyl/history` and its older pages. Runtimes merge by
// exchange id against what the relays held at their last look: a new id was added elsewhere, and a missing one removed.
// That holds only for a version that was made from ours. Where two never saw each other, the store keeps the loser for
// us, and the thread gets the exchanges of both, except those that are listed as removed.
import {
  type EditOptions,
  identifierOf,
  isSignerAway,
  type Network,
  type OpenStore,
  RECORD,
  type Records,
  removalsOf,
} from "@didactyl/nostr";
import type { NostrEvent } from "@didactyl/signer-interface";
import { byteLength, elapsed, keyedQueue, messageOf, onAbort, parseJson, readKey, timerSlot } from "@didactyl/util";
import * as z from "zod";
import type { Archive } from "../archive/archive.ts";
import { createRetriedTask } from "../retry.ts";
import type { Uses } from "../services.ts";
import { type Exchange, exchangeSchema, fitted, tokensOf } from "./exchange.ts";
import type { Thread } from "./threads.ts";

const HEAD = "didactyl/history";
const SHARED_KEY = "meta/history";
const UNSTORED_KEY = "meta/history-unstored";
const IDLE_MS = 15_000;
/** Relays allow few writes a minute, and answers need them. */
const MIN_INTERVAL_MS = 60_000;
/** The wait in a runtime that may vanish. The relays' queues keep its writes within their limits, behind the answers. */
const HURRIED_MS = 2000;
/** How long notices wait for each other, so that a schedule does not cost a write for each firing. */
const NOTICE_DELAY_MS = 30 * 60_000;
/** The head is rewritten for each new exchange, and the last page whenever the head is full. So both are small. */
const HEAD_BYTES = 3000;
const PAGE_BYTES = 16_000;
const EXCHANGE_BYTES = 36_000;
const MAX_PAGES = 100;
const QUIETLY: EditOptions = { background: true, priority: "background" };
/** Beyond the summaries, only the newest exchanges up to this size leave the machine. */
const MAX_TOKENS = 100_000;

/** The head holds the newest exchanges, and counts the pages before it. */
const pageSchema = z.looseObject({
  version: z.literal(1),
  pages: z.int().min(0).max(MAX_PAGES).optional(),
  exchanges: z.array(exchangeSchema),
});
type Page = z.output<typeof pageSchema>;

export interface History {
  /** Stores the thread once it has been idle for a while. */
  saveSoon(): void;
  /** Stores it now, if it changed. A failure is a warning. */
  saveNow(): void;
  /** The same, for a caller that waits and is told of a failure. */
  flush(): Promise<void>;
  /** 1 if this runtime may vanish with an exchange that has not even reached the outbox, and otherwise 0. */
  unsent(): number;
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

const bytesOf = (value: unknown): number => byteLength(JSON.stringify(value));
const idsOf = (exchanges: Exchange[]): Set<string> => new Set(exchanges.map(({ id }) => id));

function withinPage(exchange: Exchange): Exchange {
  let result = exchange;
  for (let tokens = EXCHANGE_BYTES / 4; bytesOf(result) > EXCHANGE_BYTES && tokens > 100; tokens /= 2) {
    result = fitted(withoutNative(exchange), tokens);
  }
  return result;
}

/** Splits a list into runs of up to `maxBytes`, from the front, so that an added item changes only the last run. */
function runsOf<Item>(items: Item[], maxBytes: number): Item[][] {
  const runs: Item[][] = [];
  let bytes = Number.POSITIVE_INFINITY;
  for (const item of items) {
    const size = bytesOf(item);
    if (bytes + size > maxBytes) {
      runs.push([]);
      bytes = 0;
    }
    runs.at(-1)?.push(item);
    bytes += size;
  }
  return runs;
}

/**
 * Groups the exchanges of each steered run, as far as they fit in a page. Pages reach the relays one by one, and a
 * runtime that takes over in between must not find a request without the correction that followed it.
 */
function byRun(exchanges: Exchange[]): Exchange[][] {
  const groups: Exchange[][] = [];
  for (const exchange of exchanges) {
    const last = groups.at(-1);
    if (last?.at(-1)?.isCarriedOn && bytesOf([...last, exchange]) <= EXCHANGE_BYTES) last.push(exchange);
    else groups.push([exchange]);
  }
  return groups;
}

function paged(exchanges: Exchange[]): { older: Exchange[][]; head: Exchange[] } {
  let left = MAX_TOKENS;
  const kept = exchanges.toReversed().filter((exchange) => {
    left -= tokensOf(exchange);
    return left >= 0 || exchange.kind === "summary";
  });
  const heads = runsOf(byRun(kept.reverse().map(withinPage)), HEAD_BYTES).map((head) => head.flat());
  const older = runsOf(heads.slice(0, -1), PAGE_BYTES).map((page) => page.flat());
  return { older: older.slice(-MAX_PAGES), head: heads.at(-1) ?? [] };
}

/** Resolves once it has taken in what other runtimes stored. */
export async function openHistory(
  { network, store, records, emit }: Uses<"emit"> & { network: Network; store: OpenStore; records: Records },
  thread: Thread,
  archive: Archive,
  mayVanish = false,
): Promise<History> {
  const { storage, signer, clock, stopping, warn } = network;
  const queue = keyedQueue();
  const removals = removalsOf(records, "history");
  const pageName = (index: number): string => `${HEAD}/${index + 1}`;
  /**
   * The exchanges that were on the relays when we last looked: the common ancestor of a three-way merge. One that we
   * have removed stays here until the removal is stored.
   */
  let shared = new Set(await readKey(storage, SHARED_KEY, z.array(z.string())));
  /** A merge has left exchanges in the thread that the version in force lacks. */
  let isUnstored = (await storage.get(UNSTORED_KEY)) !== undefined;
  let isDirty = false;
  let isWriting = false;
  let wroteAt = Number.NEGATIVE_INFINITY;
  const timer = timerSlot(clock);

  function removedHere(): string[] {
    const ours = idsOf(thread.all());
    return [...shared].filter((id) => !ours.has(id));
  }

  async function remember(ids: Iterable<string>, gone: Exchange[] = [], added: Exchange[] = []): Promise<void> {
    shared = new Set(ids);
    const unstored = isUnstored ? "true" : undefined;
    await storage.write({
      ...thread.replace(gone, added),
      [SHARED_KEY]: JSON.stringify([...shared]),
      [UNSTORED_KEY]: unstored,
    });
  }

  async function pageIn(event: NostrEvent): Promise<Page[]> {
    const text = await records.decrypt(event).catch((error) => (isSignerAway(error) ? Promise.reject(error) : ""));
    const { data } = pageSchema.safeParse(parseJson(text));
    return data ? [data] : [];
  }

  /** Gives the displaced versions that it took in. */
  async function merge(how: "peek" | "read"): Promise<NostrEvent[]> {
    const head = await records.json(HEAD, pageSchema)[how]();
    const readPages = (count = 0): Promise<(Page | undefined)[]> =>
      Promise.all(Array.from({ length: count }, (_, index) => records.json(pageName(index), pageSchema)[how]()));
    const exchangesIn = (pages: (Page | undefined)[]): Exchange[] => pages.flatMap((page) => page?.exchanges ?? []);
    const inForce = exchangesIn([...(await readPages(head?.pages)), head]);
    const displaced = store.displaced();
    const losers = (await Promise.all(displaced.map(pageIn))).flat();
    // A head that lost may count more pages than the one in force.
    const lost = exchangesIn([...(await readPages(Math.max(0, ...losers.map(({ pages = 0 }) => pages)))), ...losers]);
    const wasRemoved = await removals.peek();
    if (!head && displaced.length === 0) return [];

    const theirs = [...lost, ...inForce].filter(({ id }) => !wasRemoved(id));
    const [stored, known, ours] = [idsOf(inForce), idsOf(theirs), idsOf(thread.all())];
    const gone = thread.all().filter(({ id }) => wasRemoved(id) || (shared.has(id) && !known.has(id)));
    const added = new Map(theirs.filter(({ id }) => !shared.has(id) && !ours.has(id)).map((each) => [each.id, each]));
    const waiting = removedHere().filter((id) => !wasRemoved(id));
    isUnstored ||= [...known].some((id) => !stored.has(id)) || (displaced.length > 0 && [...stored].some(wasRemoved));
    await remember([...[...stored].filter((id) => !wasRemoved(id)), ...waiting], gone, [...added.values()]);
    if (gone.length + added.size > 0) emit("change", { what: "history" });
    return displaced;
  }

  async function write(): Promise<void> {
    if (!signer.nip44 || !(isDirty || store.displaced().length > 0)) return;
    const displaced = await merge("read");
    const isDue = isDirty || isUnstored;
    isDirty = false;
    isWriting = true;
    try {
      if (isDue) await put();
      for (const event of displaced) await store.release(event);
    } catch (error) {
      isDirty = isDue;
      throw error;
    } finally {
      isWriting = false;
    }
  }

  async function put(): Promise<void> {
    const { older, head } = paged(thread.all());
    const putPage = async (name: string, text: string): Promise<void> => {
      if ((await records.peek(name)) !== text) await records.edit(name, () => text, QUIETLY);
    };
    // First, so that what has left the thread is on the relays in one place or the other.
    await archive.save();
    await removals.add(removedHere());
    await Promise.all(older.map((exchanges, at) => putPage(pageName(at), JSON.stringify({ version: 1, exchanges }))));
    await records
      .json(HEAD, pageSchema)
      .edit((current) => ({ ...current, version: 1, pages: older.length, exchanges: head }), QUIETLY);
    isUnstored = false;
    wroteAt = elapsed(clock);
    await remember(idsOf([...older.flat(), ...head]));
    const inUse = older.map((_, index) => pageName(index));
    await Promise.all(records.names(`${HEAD}/`).map((name) => inUse.includes(name) || putPage(name, "")));
  }

  const saving = createRetriedTask(network, "Storing the conversation", () => queue.run("", write));
  const writeWhenIdle = (): void =>
    timer.set(Math.max(IDLE_MS, wroteAt + MIN_INTERVAL_MS - elapsed(clock)), saving.start);

  async function takeIn(): Promise<void> {
    await queue.run("", () => merge("peek")).catch((error) => warn("history", messageOf(error)));
    // The wait lets the rest of the other history's pages arrive.
    if (store.displaced().length > 0 && !stopping.aborted) writeWhenIdle();
  }

  function saveSoon(): void {
    isDirty = true;
    const newest = thread.all().at(-1);
    const isNotice = newest?.kind === "notice" && !shared.has(newest.id);
    if (!isNotice && mayVanish) timer.set(HURRIED_MS, saving.start);
    else if (!isNotice) writeWhenIdle();
    else if (!timer.isSet()) timer.set(NOTICE_DELAY_MS, saving.start);
  }

  store.onChange((event) => {
    const d = event.kind === RECORD ? identifierOf(event) : "";
    if ((d.startsWith(HEAD) || d === removals.d) && (!isWriting || store.displaced().length > 0)) void takeIn();
  });
  onAbort(stopping, timer.clear);

  await takeIn();
  // A crash may have come before the last exchanges were stored.
  const newest = thread.all().at(-1);
  if (isUnstored || (newest ? !shared.has(newest.id) : shared.size > 0) || (await archive.isBehind())) saveSoon();

  return {
    saveSoon,
    saveNow() {
      timer.clear();
      saving.start();
    },
    unsent() {
      const last = thread.all().findLast(({ kind }) => kind === "message");
      return mayVanish && signer.nip44 && (isDirty || isWriting) && last && !shared.has(last.id) ? 1 : 0;
    },
    flush() {
      timer.clear();
      return saving.run();
    },
  };
}
