// Decides which events fire a skill's subscription. sources.ts gets them from the relays.
import type { Label } from "@didactyl/core";
import { MAX_CLOCK_SKEW, tagValue } from "@didactyl/nostr";
import { matchesSearch, mutesOf } from "@didactyl/nostr/reading";
import type { NostrEvent } from "@didactyl/signer-interface";
import { nameFor, type Trigger } from "@didactyl/skills";
import { DAY, seconds } from "@didactyl/util";
import QuickLRU from "quick-lru";
import { createRateLimit, SENDER_RATE } from "../intake/rate-limit.ts";
import type { Seen } from "../intake/seen.ts";
import type { Firings } from "./firings.ts";
import type { TriggerLimits } from "./limits.ts";
import { keptOf, payloadOf } from "./payload.ts";
import { createSources, type SourceParts } from "./sources.ts";
import { markInForce, type WatchedTrigger } from "./watched.ts";

/** Stored events that are looked at in one catch-up, newest first. */
const MAX_CATCH_UP = 200;
const SHORT_SPAN_MS = 60_000;
const REPOSTS = [6, 16];
const ZAP_RECEIPT = 9735;

export interface SubscriptionParts extends SourceParts, Pick<Firings, "fire" | "reportSkipped"> {
  seen: Seen;
}

/** Watches one subscription, until its `ended` fires. */
export type Subscribe = (watched: WatchedTrigger, trigger: Trigger & { type: "nostr-subscription" }) => void;

export function createSubscriptions(parts: SubscriptionParts, limits: TriggerLimits): Subscribe {
  const { network, people, seen, fire, reportSkipped } = parts;
  const { pubkey, directory, storage, clock } = network;
  const senderLimit = createRateLimit(clock, SENDER_RATE, limits.sender);
  const listen = createSources(parts);
  /** By skill and event, since one note may match several triggers of a skill. */
  const inHand = new Set<string>();

  // No relay is sent `search`: some ignore it, some refuse it, and few apply it to live events.
  return (watched, { events: { limit: _, since: from = 0, search, ...filter }, lists = [] }) => {
    if (watched.ended.aborted) return;
    const mark = markInForce(clock, watched, SHORT_SPAN_MS);
    const since = (): number => Math.max(from, Math.floor(mark() / 1000), seconds(clock) - DAY);
    const keyOf = ({ id }: NostrEvent): string => nameFor(`${watched.skill().address} ${id}`);
    const type = "nostr-subscription";
    /** Why the mark was last moved past events, and the ids of those that then came all the same. */
    let skippedFor: string | undefined;
    const counted = new QuickLRU<string, true>({ maxSize: 1000 });

    /** Someone whom the filter names is watched even if muted, as a noisy bot may be muted for just that reason. */
    function isMuted(event: NostrEvent): boolean {
      if (filter.authors?.includes(event.pubkey)) return false;
      const mutes = mutesOf({ directory, isAdmin: (key) => people.tierOf(key) === "admin" });
      return mutes.hides(event) || (event.kind === ZAP_RECEIPT && mutes.hasPerson(tagValue(event, "P") ?? ""));
    }

    /** False if a limit of the skill's was met. */
    async function take(event: NostrEvent): Promise<boolean> {
      const isAdmins = people.tierOf(event.pubkey) === "admin";
      const row = seen.row(keyOf(event), event.created_at);
      // It is noted as seen, or it would fire at a later catch-up if the mute were lifted.
      if (isMuted(event)) return storage.write(row).then(() => true);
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
        {
          id: event.id,
          type,
          sender,
          payload: payloadOf(event, search),
          event: keptOf(event),
          labels,
          due: event.created_at * 1000,
        },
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
        askAnew();
      }
      await storage.write(changes);
    }

    async function wants(event: NostrEvent): Promise<boolean> {
      const { id, created_at } = event;
      if (event.pubkey === pubkey || created_at > seconds(clock) + MAX_CLOCK_SKEW) return false;
      if (!matchesSearch(search, event)) return false;
      if (seen.isForgotten(created_at) || (await seen.has(keyOf(event)))) return false;
      if (created_at >= since()) return true;
      if (skippedFor && !inHand.has(keyOf(event)) && !counted.has(id))
        reportSkipped(watched.skill(), { type, reason: skippedFor });
      counted.set(id, true);
      return false;
    }

    let stored = 0;
    let problem: string | undefined;
    const askAnew = listen(
      { filter, lists, isWide: Boolean(search) || lists.length > 0 },
      {
        since,
        wants,
        ended: watched.ended,
        async onEvent(event, live) {
          if (inHand.has(keyOf(event)) || watched.ended.aborted) return;
          inHand.add(keyOf(event));
          try {
            if (await seen.has(keyOf(event))) return;
            if (await take(event)) {
              if (live || ++stored < MAX_CATCH_UP) return;
              skippedFor = `over ${MAX_CATCH_UP} stored events were waiting`;
            }
            await skipThrough(event, live);
          } finally {
            inHand.delete(keyOf(event));
          }
        },
        onCaughtUp() {
          stored = 0;
        },
        onProblem(now) {
          if (now !== problem) watched.report({ problem: now });
          problem = now;
        },
      },
    );
  };
}
