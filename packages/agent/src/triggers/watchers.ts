import type { Label } from "@didactyl/core";
import { MAX_CLOCK_SKEW } from "@didactyl/nostr";
import type { NostrEvent } from "@didactyl/signer-interface";
import { loadCron, nameFor, type Skill, type Trigger, timeIn } from "@didactyl/skills";
import { type Changes, DAY, messageOf, seconds } from "@didactyl/util";
import type { Base } from "../base.ts";
import { rateLimiter } from "../intake/limits.ts";
import type { Seen } from "../journal/seen.ts";
import type { Firings } from "./firings.ts";

/** Timers stand still while a machine sleeps, so the wall clock is consulted at least this often. */
const LONGEST_NAP_MS = 60_000;
export const LATE_MS = 60_000;
const MAX_PAYLOAD_CHARACTERS = 32_000;
/** Stored events that are looked at in one catch-up, newest first. */
const MAX_CATCH_UP = 200;
const SHORT_STRETCH_MS = 60_000;
const REPOSTS = [6, 16];

/** One trigger of one skill, while it is in force. */
export interface Post {
  /** The skill's present version. */
  skill(): Skill;
  /** The time up to which this trigger has been dealt with, in milliseconds. */
  mark(): number;
  setMark(ms: number): Changes;
  /** Hears when it will next fire, and why it cannot. */
  report(state: { next?: number; problem?: string }): void;
  ended: AbortSignal;
}

export interface Watchers {
  cron(post: Post, expression: string, zone: string): Promise<void>;
  at(post: Post, ms: number): Promise<void>;
  events(post: Post, trigger: Trigger & { type: "nostr-subscription" }): void;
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

/** What waits for each kind of trigger. Each ends when its post does. */
export function createWatchers(base: Base, seen: Seen, { fire }: Firings): Watchers {
  const { pubkey, transport, clock, people, timezone, warn } = base;
  const withinRate = rateLimiter(clock);
  const startedAt = clock.now();

  /** False if the post ended first. */
  function reach(ms: number, { ended, report }: Post): Promise<boolean> {
    report({ next: ms });
    return new Promise((resolve) => {
      let cancel = (): void => {};
      function look(): void {
        cancel();
        if (!ended.aborted && clock.now() < ms) cancel = clock.after(Math.min(ms - clock.now(), LONGEST_NAP_MS), look);
        else {
          ended.removeEventListener("abort", look);
          resolve(!ended.aborted);
        }
      }
      ended.addEventListener("abort", look);
      look();
    });
  }

  async function fireFor(post: Post, type: "cron" | "at", due: number, zone: string, missed = false): Promise<void> {
    const late = missed || due < startedAt || clock.now() - due > LATE_MS;
    const scheduled = `Scheduled for ${timeIn(due, zone)}, which is ${new Date(due).toISOString()}.`;
    const payload = late ? `${scheduled} This run is late.` : scheduled;
    await fire(
      post.skill(),
      { id: `${type} ${due}`, type, payload, late },
      post.setMark(type === "at" ? due : clock.now()),
    ).catch((error) => warn("trigger", `${post.skill().d} could not be fired. ${messageOf(error)}`));
  }

  return {
    async cron(post, expression, zone) {
      const cron = await loadCron(expression, zone);
      for (let due = cron.next(post.mark()); await reach(due, post); due = cron.next(post.mark())) {
        const latest = Math.max(due, cron.latest(clock.now()));
        await fireFor(post, "cron", latest, zone, latest > due);
      }
    },
    async at(post, ms) {
      if (post.mark() !== ms && (await reach(ms, post))) await fireFor(post, "at", ms, timezone());
      post.report({});
    },
    events(post, { events: { limit: _, ...filter } }) {
      const since = (): number => Math.max(filter.since ?? 0, Math.floor(post.mark() / 1000), seconds(clock) - DAY);
      const keyOf = ({ id }: NostrEvent): string => nameFor(`${post.skill().address} ${id}`);
      const inHand = new Set<string>();

      /** False if a limit of the skill's was met. */
      async function take(event: NostrEvent): Promise<boolean> {
        const isAdmins = people.tierOf(event.pubkey) === "admin";
        const row = seen.row(keyOf(event), event.created_at);
        // Two bots that answer each other's replies meet the limit for one sender, which ends it.
        const isReply = event.tags.some(([name, value]) => name === "e" || (name === "p" && value === pubkey));
        if (isReply && !isAdmins && !withinRate(`${post.skill().address} ${event.pubkey}`)) {
          await base.storage.write(row);
          return true;
        }
        const labels: Label[] = isAdmins && !REPOSTS.includes(event.kind) ? [] : ["foreign"];
        const outcome = await fire(
          post.skill(),
          { id: event.id, type: "nostr-subscription", payload: payloadOf(event), labels },
          row,
        );
        return "run" in outcome;
      }

      /** What a flood leaves over is given up, so that it is not fetched, verified and stored event by event. */
      async function giveUpThrough({ created_at }: NostrEvent, live: boolean): Promise<void> {
        const upTo = (Math.min(created_at, seconds(clock)) + 1) * 1000;
        const span = upTo - since() * 1000;
        if (span <= 0) return;
        const changes = post.setMark(upTo);
        // Only a new request stops the paging. A short stretch is left to run out, or a steady flood would renew it for ever.
        if (!live && span > SHORT_STRETCH_MS) listen();
        await base.storage.write(changes);
      }

      let end = (): void => {};
      function listen(): void {
        end();
        if (post.ended.aborted) return;
        let stored = 0;
        end = transport.subscribe({
          filter: () => ({ ...filter, since: since() }),
          wants: async (event) =>
            event.pubkey !== pubkey &&
            event.created_at >= since() &&
            event.created_at <= seconds(clock) + MAX_CLOCK_SKEW &&
            !(await seen.has(keyOf(event))),
          async onEvent(event, { live }) {
            if (inHand.has(event.id) || post.ended.aborted) return;
            inHand.add(event.id);
            try {
              if (await seen.has(keyOf(event))) return;
              if (!(await take(event)) || (!live && ++stored >= MAX_CATCH_UP)) await giveUpThrough(event, live);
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
      post.ended.addEventListener("abort", () => end());
    },
  };
}
