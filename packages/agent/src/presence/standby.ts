// What a runtime does while another is active: it watches for DMs and firings that are left waiting, and only then has
// the holder asked whether it lives.
import { type Network, type Store, tagValues, watchDmTraffic } from "@didactyl/nostr";
import { elapsed, timerSlot } from "@didactyl/util";
import { AUTOMATIC } from "../channels/dm-sender.ts";
import type { RoomsOnDemand } from "../channels/rooms/on-demand.ts";
import type { Uses } from "../services.ts";
import type { ObserveTriggers } from "../triggers/observer.ts";
import type { Handover } from "./handover.ts";

/** Work waits this long before the first question. Each further one waits twice as long, as a run may just be slow. */
const WAIT_MS = 30_000;
const MAX_QUESTIONS = 7;
/** While the holder keeps replying, its answers may be held up by a write limit, which questions would only add to. */
const LONGEST_QUIET_MS = 8 * WAIT_MS;
/** While breaks follow each other within this time, the question after each waits twice as long, up to this. */
const LONGEST_GAP_WAIT_MS = 16 * WAIT_MS;
const MAX_WAITING = 1000;
const MESSAGE_KINDS = [4, 14, 15];

export interface Standby {
  start(): void;
  stop(): void;
}

interface Parts extends Uses<"people"> {
  network: Network;
  store: Store;
  handover: Handover;
  observeTriggers: ObserveTriggers;
  rooms: Pick<RoomsOnDemand, "observe" | "mayBeForUs">;
  askHolder(): Promise<void>;
}

export function createStandby({ network, store, people, handover, observeTriggers, rooms, askHolder }: Parts): Standby {
  const { pubkey, clock } = network;
  /** By the id of the message or firing. `isDone` is asked when it falls due. */
  const waiting = new Map<string, { dueAt: number; questions: number; isDone(): Promise<boolean> }>();
  const timer = timerSlot(clock);
  let quietUntil = 0;
  let quietMs = WAIT_MS;
  let lastGap = { at: Number.NEGATIVE_INFINITY, waitMs: WAIT_MS };
  let stops: (() => void)[] = [];

  function schedule(): void {
    const dueAt = Math.max(quietUntil, Math.min(...[...waiting.values()].map((each) => each.dueAt)));
    if (waiting.size > 0 && stops.length > 0) timer.set(dueAt - elapsed(clock), () => void askIfDue());
  }

  function onSignOfLife(): void {
    quietUntil = elapsed(clock) + quietMs;
  }

  function add(id: string, isDone: () => Promise<boolean>, questions = 0, waitMs = WAIT_MS): void {
    if (waiting.has(id) || waiting.size >= MAX_WAITING) return;
    if (waiting.size === 0) [quietMs, quietUntil] = [WAIT_MS, 0];
    waiting.set(id, { dueAt: elapsed(clock) + waitMs, questions, isDone });
    schedule();
  }

  async function askIfDue(): Promise<void> {
    let isDue = false;
    for (const [id, work] of elapsed(clock) < quietUntil ? [] : waiting) {
      if (work.dueAt > elapsed(clock)) continue;
      const isDone = await work.isDone();
      isDue ||= !isDone;
      work.dueAt = elapsed(clock) + WAIT_MS * 2 ** ++work.questions;
      if (isDone || work.questions >= MAX_QUESTIONS) waiting.delete(id);
    }
    if (isDue && stops.length > 0) {
      await askHolder();
      quietMs = Math.min(2 * quietMs, LONGEST_QUIET_MS);
      onSignOfLife();
    }
    schedule();
  }

  /** We do not know what came while we were not listening, so that is worth one question. */
  function onGap(): void {
    const isRepeat = elapsed(clock) - lastGap.at < LONGEST_GAP_WAIT_MS;
    const longer = Math.min(LONGEST_GAP_WAIT_MS, lastGap.waitMs * (waiting.has("gap") ? 1 : 2));
    lastGap = { at: elapsed(clock), waitMs: isRepeat ? longer : WAIT_MS };
    add("gap", async () => false, MAX_QUESTIONS - 1, lastGap.waitMs);
  }

  function onAnswer(ids: string[]): void {
    for (const id of ids) handover.noteAnswered(id);
    for (const id of [...ids, "gap"]) waiting.delete(id);
    onSignOfLife();
  }
  const onRequest = (id: string): void => add(id, async () => handover.isKnownAnswered(id));

  return {
    start() {
      if (stops.length > 0) return;
      stops = [
        store.onChange(onSignOfLife),
        observeTriggers((id) => add(id, () => handover.hasEnded(id))),
        rooms.observe({ onRequest, onAnswer, onGap }),
        watchDmTraffic(network, {
          onGap,
          admits: (key) => people.tierOf(key) !== "stranger",
          onMessage(message) {
            if (message.pubkey === pubkey) onAnswer(tagValues(message, "e"));
            else if (MESSAGE_KINDS.includes(message.kind) && !message.tags.some(([name]) => name === AUTOMATIC))
              void rooms.mayBeForUs(message).then((isForUs) => isForUs && onRequest(message.id));
          },
        }),
      ];
    },
    stop() {
      for (const stop of stops.splice(0)) stop();
      timer.clear();
      waiting.clear();
    },
  };
}
