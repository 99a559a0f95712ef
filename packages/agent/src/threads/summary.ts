import { messageOf } from "@didactyl/util";
import { lazily } from "../lazily.ts";
import { ADMIN } from "../runs/schema.ts";
import type { Uses } from "../services.ts";
import type { SummariserParts } from "./summariser.ts";
import type { Thread } from "./threads.ts";

const COOL_DOWN_MS = 60_000;

export interface Summaries {
  /** Summarises the older part of a thread that is over its budget, in the background. */
  start(thread: Thread): void;
  /** Notes how many tokens the system text and the tools take beside this thread. */
  reserve(thread: Thread, tokens: number): void;
  /** Resolves once the thread is within `tokens`, or as near as summaries bring it for now. Never rejects. */
  shorten(thread: Thread, tokens: number): Promise<void>;
}

export function createSummaries(parts: SummariserParts & Uses<"clock" | "warn">): Summaries {
  const { clock, stopping, warn, budget } = parts;
  const reserved = new WeakMap<Thread, number>();
  const underWay = new WeakMap<Thread, Promise<void>>();
  const failedAt = new WeakMap<Thread, number>();
  const summariser = lazily(async () =>
    (await import("./summariser.ts")).createSummariser(parts, (thread) => reserved.get(thread) ?? 0),
  );

  function run(thread: Thread, wanted: number): Promise<void> {
    const mayAsk = thread.conversation.startsWith(ADMIN) || !budget.isSpent(thread);
    const isCooling = Math.abs(clock.now() - (failedAt.get(thread) ?? Number.NEGATIVE_INFINITY)) < COOL_DOWN_MS;
    if (!mayAsk || isCooling) return Promise.resolve();
    const work = summariser()
      .then((bringWithin) => bringWithin(thread, wanted))
      .catch((error) => {
        failedAt.set(thread, clock.now());
        if (!stopping.aborted) warn("summary", `A long thread is kept whole for now. ${messageOf(error)}`);
      })
      .finally(() => underWay.delete(thread));
    underWay.set(thread, work);
    return work;
  }

  return {
    start: (thread) => void (underWay.has(thread) || run(thread, Number.POSITIVE_INFINITY)),
    reserve: (thread, tokens) => void reserved.set(thread, tokens),
    async shorten(thread, tokens) {
      while (underWay.has(thread)) await underWay.get(thread);
      await run(thread, tokens);
    },
  };
}
