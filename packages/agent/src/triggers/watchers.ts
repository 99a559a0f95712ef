import { loadCron, type Trigger, timeIn } from "@didactyl/skills";
import { messageOf, onAbort, pause } from "@didactyl/util";
import { lazily } from "../lazily.ts";
import type { Uses } from "../services.ts";
import type { TriggerLimits } from "./limits.ts";
import type { SubscriptionParts } from "./subscriptions.ts";
import { markInForce, type WatchedTrigger } from "./watched.ts";

/** Timers stand still while a machine sleeps, so the wall clock is consulted at least this often. */
const LONGEST_WAIT_MS = 60_000;
export const LATE_MS = 60_000;
const RETRY_MS = 3000;

export interface Watchers {
  /** Does nothing for a trigger that needs no watching. Rejects if its filter cannot be used. */
  watch(watched: WatchedTrigger, trigger: Trigger): Promise<void>;
}

export type WatcherParts = SubscriptionParts & Uses<"timezone">;

/** What waits for each kind of trigger, until the trigger's `ended` fires. */
export function createWatchers(parts: WatcherParts, limits: TriggerLimits = {}): Watchers {
  const { network, timezone, fire } = parts;
  const { clock, warn } = network;
  const subscriptions = lazily(async () => (await import("./subscriptions.ts")).createSubscriptions(parts, limits));
  const startedAt = clock.now();
  const failing = new WeakSet<WatchedTrigger>();

  /** Waits until the wall clock shows what `due` gives. That is asked anew whenever the clock may have been set. */
  async function reach(due: () => number, { ended, report }: WatchedTrigger): Promise<number | undefined> {
    for (let last: number | undefined; !ended.aborted; ) {
      const ms = due();
      if (ms !== last) report({ next: ms });
      last = ms;
      if (clock.now() >= ms) return ms;
      const waking = new AbortController();
      const stops = [onAbort(ended, () => waking.abort()), network.onClockJump(() => waking.abort())];
      await pause(clock, Math.min(ms - clock.now(), LONGEST_WAIT_MS), waking.signal);
      for (const stop of stops) stop();
    }
    return undefined;
  }

  /** If the firing cannot be recorded, as on a full disk, the mark is put back and it resolves after a pause. */
  async function fireFor(
    watched: WatchedTrigger,
    type: "cron" | "at",
    due: number,
    zone: string,
    missed = false,
  ): Promise<void> {
    const late = missed || due < startedAt || clock.now() - due > LATE_MS;
    const scheduled = `Scheduled for ${timeIn(due, zone)}, which is ${new Date(due).toISOString()}.`;
    const payload = late ? `${scheduled} This run is late.` : scheduled;
    const before = watched.mark();
    try {
      const changes = watched.setMark(type === "at" ? due : clock.now());
      await fire(watched.skill(), { id: `${type} ${due}`, type, payload, late, due }, changes);
      failing.delete(watched);
    } catch (error) {
      watched.setMark(before);
      if (!failing.has(watched))
        warn("trigger", `${watched.skill().d} could not be fired, and will be tried again. ${messageOf(error)}`);
      failing.add(watched);
      await pause(clock, RETRY_MS, watched.ended);
    }
  }

  async function cron(watched: WatchedTrigger, expression: string): Promise<void> {
    const zone = watched.skill().timezone ?? timezone();
    const schedule = await loadCron(expression, zone);
    const mark = markInForce(clock, watched, 0);
    let known = { after: Number.NaN, next: 0 };
    function next(): number {
      if (known.after !== mark()) known = { after: mark(), next: schedule.next(mark()) };
      return known.next;
    }
    for (let due = await reach(next, watched); due !== undefined; due = await reach(next, watched)) {
      const latest = Math.max(due, schedule.latest(clock.now()));
      await fireFor(watched, "cron", latest, zone, latest > due);
    }
  }

  async function at(watched: WatchedTrigger, ms: number): Promise<void> {
    while (watched.mark() !== ms && (await reach(() => ms, watched)) !== undefined)
      await fireFor(watched, "at", ms, timezone());
    watched.report({});
  }

  return {
    async watch(watched, trigger) {
      if (trigger.type === "nostr-subscription") (await subscriptions())(watched, trigger);
      else if (trigger.type === "at") await at(watched, trigger.ms);
      else if (trigger.type === "cron") await cron(watched, trigger.filter);
    },
  };
}
