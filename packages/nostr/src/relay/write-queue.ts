// All that is published to one relay goes through its queue: one event at a time, the most urgent first, and no faster
// than pace.ts allows.

import type { NostrEvent } from "@didactyl/signer-interface";
import { type Clock, onAbort, timerSlot, within } from "@didactyl/util";
import QuickLRU from "quick-lru";
import type { Priority, PublishOptions } from "../transport.ts";
import type { Pace } from "./pace.ts";
import { meaningOf, type Refusal } from "./reasons.ts";

const PRIORITIES: Priority[] = ["immediate", "urgent", "answer", "normal", "background"];
/** How long the next event waits for the relay's word on the last one. Some relays give none for some events. */
const ANSWER_PATIENCE_MS = 2000;
const CANCELLED = { reason: "cancelled", temporary: true };
const WAITING = { reason: "rate-limited: the event is waiting for its turn", temporary: true };

export interface WriteQueue {
  /** Resolves once the relay has answered, or the event has left the queue unsent. */
  add(event: NostrEvent, options: PublishOptions): Promise<Refusal>;
  /** Hears of a new event of our key on the relay, and counts it against the limit if it was not sent from here. */
  noteOwnEvent(id: string): void;
  isEmpty(): boolean;
  /** Ends all that is waiting with this refusal. */
  clear(refusal: NonNullable<Refusal>): void;
}

interface Item extends PublishOptions {
  event: NostrEvent;
  rank: number;
  order: number;
  settle(refusal: Refusal): void;
}

interface Relay {
  send(event: NostrEvent): Promise<Refusal>;
  /** Set while nothing can be sent, so that no turn is spent on trying. */
  whyDown(): string | undefined;
}

export function createWriteQueue(clock: Clock, pace: Pace, { send, whyDown }: Relay): WriteQueue {
  const items: Item[] = [];
  const timer = timerSlot(clock);
  const counted = new QuickLRU<string, true>({ maxSize: 50 });
  let isSending = false;

  function insert(item: Item): void {
    const goesAfter = ({ rank, order }: Item): boolean =>
      rank < item.rank || (rank === item.rank && order <= item.order);
    items.splice(items.findLastIndex(goesAfter) + 1, 0, item);
  }

  function take(item: Item): boolean {
    const index = items.indexOf(item);
    if (index >= 0) items.splice(index, 1);
    return index >= 0;
  }

  function clear(refusal: NonNullable<Refusal>): void {
    timer.clear();
    for (const { settle } of items.splice(0)) settle(refusal);
  }

  async function transmit(item: Item): Promise<void> {
    pace.onSent();
    counted.set(item.event.id, true);
    const refusal = await send(item.event);
    const meaning = meaningOf(refusal?.reason);
    if (!refusal) pace.onTaken();
    else if (meaning === "banned") pace.onBanned(refusal.reason);
    else if (meaning === "rate") pace.onRateLimited();
    if (!refusal || meaning !== "rate" || !item.onDelay || item.signal?.aborted) return item.settle(refusal);
    item.onDelay(refusal.reason);
    // The other half of its group may be out already, so nothing else goes between them.
    insert(item.group ? Object.assign(item, { rank: 0 }) : item);
    void sendNext();
  }

  async function sendNext(): Promise<void> {
    const [first] = items;
    if (isSending || !first) return;
    timer.clear();
    const obstacle = pace.ban() ?? whyDown();
    if (obstacle) return clear({ reason: obstacle, temporary: !pace.ban() });
    const pair = items.filter((item) => item === first || (first.group && item.group === first.group)).slice(0, 2);
    const waitMs = pace.waitMs(pair.length, first.priority === "background");
    if (waitMs > 0) {
      for (const { onDelay } of waitMs > ANSWER_PATIENCE_MS ? items : []) onDelay?.(WAITING.reason);
      return timer.set(waitMs, sendNext);
    }
    isSending = true;
    const objection = await first.beforeSending?.();
    const leaving = pair.filter(take);
    // A pair is an answer and our own copy of it. If only one gets in, the copy keeps another runtime from answering too.
    if (pace.isShared()) leaving.reverse();
    if (objection) for (const { settle } of leaving) settle({ reason: objection, temporary: true });
    else await within(clock, ANSWER_PATIENCE_MS, Promise.all(leaving.map(transmit)));
    isSending = false;
    void sendNext();
  }

  return {
    clear,
    noteOwnEvent(id) {
      if (!counted.has(id)) pace.onSentByOther();
      counted.set(id, true);
    },
    isEmpty: () => items.length === 0 && !isSending,
    add: (event, options) =>
      new Promise((resolve) => {
        const { signal, priority = "normal", order = Number.POSITIVE_INFINITY } = options;
        if (signal?.aborted) return resolve(CANCELLED);
        const stopListening = signal && onAbort(signal, () => take(item) && resolve(CANCELLED));
        function settle(refusal: Refusal): void {
          stopListening?.();
          resolve(refusal);
        }
        const item: Item = { ...options, event, order, settle, rank: PRIORITIES.indexOf(priority) };
        if (priority === "immediate" && !pace.ban()) return void transmit(item);
        insert(item);
        // Not at once, so that events which are added together are sorted together.
        queueMicrotask(sendNext);
      }),
  };
}
