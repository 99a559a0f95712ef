import type { Label } from "@didactyl/core";
import { MAX_CLOCK_SKEW, type Network } from "@didactyl/nostr";
import type { NostrEvent } from "@didactyl/signer-interface";
import { loadCron, nameFor, type Skill, type Trigger, timeIn } from "@didactyl/skills";
import { type Changes, DAY, messageOf, onAbort, pause, seconds } from "@didactyl/util";
import QuickLRU from "quick-lru";
import { createRateLimit, SENDER_RATE } from "../intake/rate-limit.ts";
import type { Seen } from "../intake/seen.ts";
import type { Uses } from "../services.ts";
import type { Firings } from "./firings.ts";
import type { TriggerLimits } from "./limits.ts";

/** Timers stand still while a machine sleeps, so the wall clock is consulted at least this often. */
const LONGEST_WAIT_MS = 60_000;
export const LATE_MS = 60_000;
const MAX_PAYLOAD_CHARACTERS = 32_000;
/** Stored events that are looked at in one catch-up, newest first. */
const MAX_CATCH_UP = 200;
const SHORT_SPAN_MS = 60_000;
const RETRY_MS = 3000;
const REPOSTS = [6, 16];

/** One trigger of one skill, while it is in force. */
export interface WatchedTrigger {
  /** The skill's present version. */
  skill(): Skill;
  /** The time in milliseconds before which this trigger has nothing left to fire. */
  mark(): number;
  setMark(ms: number): Changes;
  /** Hears when it will next fire, and why it cannot. */
  report(state: { next?: number; problem?: string }): void;
  ended: AbortSignal;
}

export interface Watchers {
  /** Does nothing for a trigger that needs no watching. Rejects if its filter cannot be used. */
  watch(watched: WatchedTrigger, trigger: Trigger): Promise<void>;
}

function payloadOf({ id, pubkey, kind, created_at, tags, content }: NostrEvent): string {
  const fewTags = tags.slice(0, 50).map((tag) => tag.slice(0, 5).map((value) => value.slice(0, 300)));
  return JSON.stringify({
    id,
    pubkey,
    kind,
    created_at,
    tags: fewTags,
    content: content.slice(0, MAX_PAYLOAD_CHARACTERS),
  });
}

interface Parts extends Uses<"people" | "timezone">, Pick<Firings, "fire" | "reportSkipped"> {
  network: Network;
  seen: Seen;
}

/** What waits for each kind of trigger, until the trigger's `ended` fires. */
export function createWatchers(
  { network, people, timezone, seen, fire, reportSkipped }: Parts,
  limits: TriggerLimits = {},
): Watchers {
  const { pubkey, transport, storage, clock, warn } = network;
  const senderLimit = createRateLimit(clock, SENDER_RATE, limits.sender);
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

  /**
   * Gives the trigger's mark or, while that lies ahead, the time at which this was noticed. Either the mark or the clock
   * is wrong then, and we cannot tell which, so the mark is left as it is until something fires.
   */
  function markInForce(watched: WatchedTrigger, slackMs: number): () => number {
    let noticedAt: number | undefined;
    return () => {
      const isAhead = watched.mark() > clock.now() + slackMs;
      noticedAt = isAhead ? Math.min(noticedAt ?? clock.now(), clock.now()) : undefined;
      return noticedAt ?? watched.mark();
    };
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
    const mark = markInForce(watched, 0);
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

  function events(
    watched: WatchedTrigger,
    { events: { limit: _, ...filter } }: Trigger & { type: "nostr-subscription" },
  ): void {
    const mark = markInForce(watched, SHORT_SPAN_MS);
    const since = (): number => Math.max(filter.since ?? 0, Math.floor(mark() / 1000), seconds(clock) - DAY);
    const keyOf = ({ id }: NostrEvent): string => nameFor(`${watched.skill().address} ${id}`);
    const inHand = new Set<string>();
    const type = "nostr-subscription";
    /** Why the mark was last moved past events, and the ids of those that then came all the same. */
    let skippedFor: string | undefined;
    const counted = new QuickLRU<string, true>({ maxSize: 1000 });

    /** False if a limit of the skill's was met. */
    async function take(event: NostrEvent): Promise<boolean> {
      const isAdmins = people.tierOf(event.pubkey) === "admin";
      const row = seen.row(keyOf(event), event.created_at);
      // Two bots that answer each other's replies meet the limit for one sender, which ends it.
      const isReply = event.tags.some(([name, value]) => name === "e" || (name === "p" && value === pubkey));
      const sender = event.pubkey;
      const met = isReply && !isAdmins && senderLimit(`${watched.skill().address} ${sender}`);
      if (met) {
        reportSkipped(watched.skill(), { type, sender, reason: `one sender is over ${met.most} ${met.span}` });
        await storage.write(row);
        return true;
      }
      const labels: Label[] = isAdmins && !REPOSTS.includes(event.kind) ? [] : ["foreign"];
      const outcome = await fire(
        watched.skill(),
        { id: event.id, type, sender, payload: payloadOf(event), labels, due: event.created_at * 1000 },
        { ...row, ...(mark() < watched.mark() && watched.setMark(mark())) },
      );
      if ("skipped" in outcome) skippedFor = outcome.skipped;
      return "run" in outcome;
    }

    /** Skips this event and all older ones, so that the rest of a flood is not fetched, verified and stored one by one. */
    async function skipThrough({ created_at }: NostrEvent, live: boolean): Promise<void> {
      const upTo = (Math.min(created_at, seconds(clock)) + 1) * 1000;
      const span = upTo - since() * 1000;
      if (span <= 0) return;
      const changes = watched.setMark(upTo);
      // Subscribing anew is the only way to stop the paging. For a short span it is left to finish, or a steady
      // flood would make us subscribe anew for ever.
      if (!live && span > SHORT_SPAN_MS) {
        reportSkipped(watched.skill(), { type, count: 0, reason: "any older stored events were left unread" });
        listen();
      }
      await storage.write(changes);
    }

    async function wants(event: NostrEvent): Promise<boolean> {
      const { id, created_at } = event;
      if (event.pubkey === pubkey || created_at > seconds(clock) + MAX_CLOCK_SKEW) return false;
      if (seen.isForgotten(created_at) || (await seen.has(keyOf(event)))) return false;
      if (created_at >= since()) return true;
      if (skippedFor && !inHand.has(id) && !counted.has(id))
        reportSkipped(watched.skill(), { type, reason: skippedFor });
      counted.set(id, true);
      return false;
    }

    let end = (): void => {};
    function listen(): void {
      end();
      if (watched.ended.aborted) return;
      let stored = 0;
      end = transport.subscribe({
        filter: () => ({ ...filter, since: since() }),
        wants,
        async onEvent(event, { live }) {
          if (inHand.has(event.id) || watched.ended.aborted) return;
          inHand.add(event.id);
          try {
            if (await seen.has(keyOf(event))) return;
            if (await take(event)) {
              if (live || ++stored < MAX_CATCH_UP) return;
              skippedFor = `over ${MAX_CATCH_UP} stored events were waiting`;
            }
            await skipThrough(event, live);
          } finally {
            inHand.delete(event.id);
          }
        },
        onCaughtUp() {
          stored = 0;
        },
      });
    }
    listen();
    const stopListening = network.onClockJump(listen);
    watched.ended.addEventListener("abort", () => {
      stopListening();
      end();
    });
  }

  return {
    async watch(watched, trigger) {
      if (trigger.type === "nostr-subscription") events(watched, trigger);
      else if (trigger.type === "at") await at(watched, trigger.ms);
      else if (trigger.type === "cron") await cron(watched, trigger.filter);
    },
  };
}
