import type { NostrEvent } from "@didactyl/signer-interface";
import { backoff, type Clock, elapsed, messageOf, timerSlot } from "@didactyl/util";
import QuickLRU from "quick-lru";
import type { Filter, Subscription } from "../transport.ts";
import type { Connection } from "./connection.ts";
import type { Link } from "./link.ts";
import { sizeOf, walkPages } from "./pages.ts";
import { type Refusal, wantsSignIn } from "./reasons.ts";
import { createResume } from "./resume.ts";
import type { Verifier } from "./verifier.ts";

/**
 * The total size of the live events that may wait to be handled. Later ones are dropped, and fetched again by a new
 * round once the waiting ones are done.
 */
const MAX_WAITING_CHARACTERS = 8 * 1024 * 1024;
/** The wait before asking again after a permanent refusal, in case the relay's policy has changed. It then grows. */
const REFUSED_RETRY_MS = 10 * 60_000;
const LONGEST_RETRY_MS = 6 * 60 * 60_000;
const DM_KINDS = [4, 1059];
/** How often within `REFUSED_RETRY_MS` we sign in to a relay that goes on refusing the subscription. */
const MAX_FRUITLESS_SIGN_INS = 2;
/** A relay that demands a sign-in this often in a row has given us no way to make one, or the signer is away. */
const MAX_DEMANDS = 3;

/**
 * Keeps one subscription going on one relay, and returns a function that ends it.
 *
 * It works in rounds, and starts a new one after each reconnect, sign-in or failure. A round first opens a request for
 * live events and then pages through the stored ones, so that no event falls between the two.
 */
export function follow(
  connection: Connection,
  subscription: Subscription,
  verifier: Verifier,
  clock: Clock,
  onLive: (unchecked: NostrEvent) => void,
): () => void {
  const relay = connection.url;
  const resume = subscription.resumes ? createResume(clock) : undefined;
  let endRound = (): void => {};
  let failures = 0;
  let refusals = 0;
  /** When this link first demanded a sign-in, and its count of sign-ins then, to limit calls to the signer. */
  let demands: { link: Link; signIns: number; at: number } | undefined;

  /** False if signing in is no use: the relay refuses that too, or it has changed nothing. */
  function demandSignIn(link: Link): boolean {
    if (demands?.link !== link || elapsed(clock) - demands.at >= REFUSED_RETRY_MS) {
      demands = { link, signIns: link.signIns(), at: elapsed(clock) };
    }
    const mayHelp = !link.signInFault() && link.signIns() - demands.signIns < MAX_FRUITLESS_SIGN_INS;
    if (mayHelp) void link.settleAuth(true);
    return mayHelp;
  }

  function startRound(link: Link): void {
    endRound();
    if (subscription.signsIn) link.signInUnasked();
    const filter = subscription.filter(relay);
    const stored = { ...filter, since: subscription.storedSince?.(relay) ?? filter.since };
    const isForDms = Boolean(filter.kinds?.every((kind) => DM_KINDS.includes(kind)));
    const handled = new QuickLRU<string, true>({ maxSize: 600 });
    const waiting: NostrEvent[] = [];
    const startedAt = elapsed(clock);
    let waitingCharacters = 0;
    let awaitingEose = true;
    let draining = false;
    let overflowed = false;
    let over = false;
    const timer = timerSlot(clock);

    /** Verifies an event and hands it to the subscription, once. False if it is forged or was not asked for. */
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
      if (elapsed(clock) - startedAt > 60_000) failures = 0;
      const isLockedOut = wantsSignIn(refusal) && !(demandSignIn(link) && failures < MAX_DEMANDS);
      const isForGood = isLockedOut || (!refusal.temporary && !wantsSignIn(refusal));
      const explanation = (isLockedOut && link.signInFault()) || refusal.reason;
      if (isForGood && isForDms) connection.reportWithheld(subscription, explanation);
      const wait = isForGood ? Math.min(LONGEST_RETRY_MS, REFUSED_RETRY_MS * 3 ** refusals++) : backoff(failures);
      failures++;
      if (isForGood) subscription.onRefused?.(relay, explanation);
      timer.set(wait, () => {
        if (isLockedOut) link.signInAgain();
        if (connection.status().state === "connected") startRound(link);
      });
    }
    const crash = (error: unknown): void =>
      fail({ reason: `could not handle an event: ${messageOf(error)}`, temporary: true });

    async function drain(): Promise<void> {
      draining = true;
      for (let event = waiting.shift(); event && !over; event = waiting.shift()) {
        waitingCharacters -= sizeOf(event);
        if (await take(event, filter, true)) resume?.note(event);
      }
      draining = false;
      if (overflowed && !over) startRound(link);
    }

    // Only live events are wanted here, and what comes before EOSE is ignored. The limit is 1 because some relays read
    // `limit: 0` as "no limit" or send no EOSE for it.
    const closeLive = link.request(
      { ...filter, limit: 1 },
      {
        onEvent(event) {
          if (awaitingEose || overflowed) return;
          onLive(event);
          waiting.push(event);
          waitingCharacters += sizeOf(event);
          overflowed = waitingCharacters > MAX_WAITING_CHARACTERS;
          if (overflowed) subscription.onInterrupted?.(relay);
          if (!draining) drain().catch(crash);
        },
        onEose() {
          if (!awaitingEose) return;
          awaitingEose = false;
          refusals = 0;
          connection.reportWithheld(subscription);
          timer.clear();
          if (subscription.liveOnly) subscription.onCaughtUp?.(relay, true);
          else catchUp().catch(crash);
        },
        onClosed: fail,
      },
    );
    timer.set(10_000, () => {
      connection.lagging = true;
      fail({ reason: "did not answer a subscription", temporary: true });
    });

    async function catchUp(): Promise<void> {
      const takeStored = (event: NostrEvent, asked: Filter): Promise<boolean> => take(event, asked, false);
      const walk = { link, clock, take: takeStored, enough: () => over };
      const result = await (resume?.catchUp(walk, stored, () => handled.size > 0) ?? walkPages(walk, stored));
      const { refusal, whole, againInMs } = { againInMs: undefined, ...result };
      if (againInMs !== undefined && !over) timer.set(againInMs, () => startRound(link));
      if (refusal) fail(refusal);
      else if (!over && !overflowed) subscription.onCaughtUp?.(relay, whole);
    }

    endRound = () => {
      over = true;
      timer.clear();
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
    connection.reportWithheld(subscription);
  };
}
