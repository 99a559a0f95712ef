// The audience's threads. Each keeps only its newest exchanges, so none costs a summary, and only so many are kept.
// They are read from storage for each run, and none stays in memory.
import { DAY, keyedQueue, readRows } from "@didactyl/util";
import * as z from "zod";
import type { Journal } from "../runs/journal.ts";
import { AUDIENCE } from "../runs/schema.ts";
import type { Uses } from "../services.ts";
import { sizeOf } from "../threads/exchange.ts";
import { createThreads, type Thread, type Threads } from "../threads/threads.ts";
import type { Audience } from "./options.ts";

/** A row for each thread, with the time of its last exchange. */
const INDEX = "audience/";
const MAX_THREADS = 1000;
const MAX_TOKENS = 8000;
const KEPT_MS = 30 * DAY * 1000;

interface Parts extends Uses<"storage" | "clock"> {
  journal: Journal;
  threads: Threads;
  threadTokens: number;
}

export async function withAudienceThreads(
  { storage, clock, journal, threads, threadTokens }: Parts,
  { maxThreads = MAX_THREADS }: Audience,
): Promise<Threads> {
  const budget = Math.min(threadTokens, MAX_TOKENS);
  /** The longest idle comes first. */
  const lastUsed = new Map((await readRows(storage, INDEX, z.number())).sort(([, a], [, b]) => a - b));
  const queue = keyedQueue();

  /** Deletes the threads that are too old, or that leave no room for this one. Others' runs keep theirs until they end. */
  async function makeRoomFor(opened: string): Promise<void> {
    for (const [conversation, at] of lastUsed) {
      const isOld = at < clock.now() - KEPT_MS;
      if (!isOld && lastUsed.size + Number(!lastUsed.has(opened)) <= maxThreads) break;
      const isInUse = (): boolean => journal.runs().some((run) => run.conversation === conversation);
      if (conversation === opened ? !isOld : isInUse()) continue;
      const rows = (await storage.list(`thread/${conversation}/`)).map(([key]) => [key, undefined]);
      await storage.write({ ...Object.fromEntries(rows), [INDEX + conversation]: undefined });
      lastUsed.delete(conversation);
    }
    if (!lastUsed.has(opened)) lastUsed.set(opened, clock.now());
  }

  async function open(conversation: string): Promise<Thread> {
    await queue.run("", () => makeRoomFor(conversation));
    const thread = await createThreads({ storage, clock }, budget).open(conversation);
    /** Down to half, so that most requests begin as the last one did, which providers cache. */
    function overflow(): ReturnType<Thread["all"]> {
      const all = thread.all();
      const fits = (_: unknown, index: number): boolean => sizeOf(all.slice(index)) <= budget / 2;
      return sizeOf(all) > budget ? all.slice(0, all.findIndex(fits)) : [];
    }
    return {
      ...thread,
      add(exchange) {
        lastUsed.delete(conversation);
        lastUsed.set(conversation, clock.now());
        const added = thread.add(exchange);
        return { ...added, ...thread.replace(overflow(), []), [INDEX + conversation]: JSON.stringify(clock.now()) };
      },
    };
  }

  return {
    ...threads,
    open: (conversation) => (conversation.startsWith(AUDIENCE) ? open : threads.open)(conversation),
  };
}
