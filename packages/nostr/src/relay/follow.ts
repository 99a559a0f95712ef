import type { NostrEvent } from "@didactyl/signer-interface";
import { backoff, type Clock, messageOf } from "@didactyl/util";
import QuickLRU from "quick-lru";
import type { Filter, Subscription } from "../transport.ts";
import type { Connection } from "./connection.ts";
import type { Link, Refusal } from "./link.ts";
import { sizeOf, walkPages } from "./pages.ts";
import type { Verifier } from "./verifier.ts";

/** Live events that may wait to be handled. Past this the rest stay on the relay, and are paged in afterwards. */
const MAX_WAITING_CHARACTERS = 8 * 1024 * 1024;
/** A relay that refused for good is asked this rarely, in case its owner changes their mind. */
const REFUSED_RETRY_MS = 10 * 60_000;
const MAX_FRUITLESS_SIGN_INS = 2;

/**
 * Keeps one subscription going on one relay. Each round opens a live request first and then pages through what
 * is stored, so nothing falls between the two. Returns a function that ends it.
 */
export function follow(
  connection: Connection,
  subscription: Subscription,
  verifier: Verifier,
  clock: Clock,
): () => void {
  const relay = connection.url;
  let endRound = (): void => {};
  let failures = 0;
  /** When the relay began to demand a sign-in. One that refuses us anyway must not keep the signer busy. */
  let demands: { link: Link; signIns: number; at: number } | undefined;

  function demandSignIn(link: Link): void {
    if (demands?.link !== link || clock.now() - demands.at >= REFUSED_RETRY_MS) {
      demands = { link, signIns: link.signIns(), at: clock.now() };
    }
    if (link.signIns() - demands.signIns < MAX_FRUITLESS_SIGN_INS) void link.settleAuth(true);
  }

  function startRound(link: Link): void {
    endRound();
    const filter = subscription.filter(relay);
    const handled = new QuickLRU<string, true>({ maxSize: 600 });
    const waiting: NostrEvent[] = [];
    const startedAt = clock.now();
    let waitingCharacters = 0;
    let stored = true;
    let draining = false;
    let overflowed = false;
    let over = false;
    let cancelRetry = (): void => {};

    async function take(event: NostrEvent, asked: Filter, live: boolean): Promise<boolean> {
      if (over || !(await verifier.fits(event, asked))) return false;
      if (handled.has(event.id)) return true;
      if (subscription.wants && !(await subscription.wants(event, relay))) return true;
      if (over || !verifier.isSigned(event)) return false;
      handled.set(event.id, true);
      await subscription.onEvent(event, { relay, live });
      return true;
    }

    function fail(refusal: NonNullable<Refusal>): void {
      if (over) return;
      endRound();
      subscription.onInterrupted?.(relay);
      // A lost connection has its own retry, which starts a new round.
      if (connection.status().state !== "connected") return;
      connection.report(refusal.reason);
      if (/^(auth-required|restricted)\b/.test(refusal.reason)) demandSignIn(link);
      if (clock.now() - startedAt > 60_000) failures = 0;
      const wait = refusal.temporary ? backoff(failures) : REFUSED_RETRY_MS;
      failures++;
      cancelRetry = clock.after(wait, () => connection.status().state === "connected" && startRound(link));
    }
    const crash = (error: unknown): void =>
      fail({ reason: `could not handle an event: ${messageOf(error)}`, temporary: true });

    async function drain(): Promise<void> {
      draining = true;
      for (let event = waiting.shift(); event && !over; event = waiting.shift()) {
        waitingCharacters -= sizeOf(event);
        await take(event, filter, true);
      }
      draining = false;
      if (overflowed && !over) startRound(link);
    }

    // Some relays read `limit: 0` as "no limit" or send no EOSE for it, hence 1.
    const closeLive = link.request(
      { ...filter, limit: 1 },
      {
        onEvent(event) {
          if (stored || overflowed) return;
          waiting.push(event);
          waitingCharacters += sizeOf(event);
          overflowed = waitingCharacters > MAX_WAITING_CHARACTERS;
          if (overflowed) subscription.onInterrupted?.(relay);
          if (!draining) drain().catch(crash);
        },
        onEose() {
          if (!stored) return;
          stored = false;
          cancelRetry();
          catchUp().catch(crash);
        },
        onClosed: fail,
      },
    );
    cancelRetry = clock.after(10_000, () => {
      connection.lagging = true;
      fail({ reason: "did not answer a subscription", temporary: true });
    });

    async function catchUp(): Promise<void> {
      const walk = {
        link,
        clock,
        take: (event: NostrEvent, asked: Filter) => take(event, asked, false),
        enough: () => over,
      };
      const { refusal, whole } = await walkPages(walk, filter);
      if (refusal) fail(refusal);
      else if (!over && !overflowed) subscription.onCaughtUp?.(relay, whole);
    }

    endRound = () => {
      over = true;
      cancelRetry();
      closeLive();
    };
  }

  const stopListening = connection.onReady(startRound);
  let stopped = false;
  void connection.link().then((link) => link || stopped || subscription.onInterrupted?.(relay));
  return () => {
    stopped = true;
    stopListening();
    endRound();
  };
}
