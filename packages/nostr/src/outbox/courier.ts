// Takes one parcel to one relay, through that relay's queue.

import type { NostrEvent } from "@didactyl/signer-interface";
import { messageOf, seconds } from "@didactyl/util";
import QuickLRU from "quick-lru";
import { MAX_BACKDATING } from "../dm/envelope.ts";
import { meaningOf, type Refusal } from "../relay/reasons.ts";
import type { Runtime } from "../runtime.ts";
import type { PublishOptions } from "../transport.ts";
import type { Row } from "./parcel.ts";
import { freshWrap } from "./redate.ts";

export const HELD_BACK = "another runtime may have dealt with it";

/** Has the last word on what leaves, where another runtime of the key may be at work too. */
export interface Screen {
  /** Whether a message that no relay has yet is still to go out. */
  judge(subject: string): Promise<"send" | "wait" | "drop">;
  /** Whether to leave the relays' write limits to another runtime. What one relay has already then waits. */
  isYielding(): boolean;
}

/** Whether an event may go to a relay now, or could replace something there that has not been read. */
export type Guard = (event: NostrEvent, relay: string) => Promise<boolean>;

/** How far a parcel has got. */
export interface Progress {
  row: Row;
  /** How many of the events each relay has taken. */
  sent: Map<string, number>;
  /** The relays that refuse it for good, with their reasons. */
  refused: Map<string, string>;
  /** At least one relay has all of its events. */
  taken: boolean;
  /**
   * It has failed temporarily or outlived a restart, so its sender may have been told that it will go out later.
   * Permanent refusals then end it only after a day.
   */
  promised: boolean;
  /** On the first parcel of a message: whether a relay has some of the message. Undefined until that is known. */
  isOut?: boolean;
}

export interface Delivery {
  done: Promise<Refusal>;
  /** As `done`, but resolves as soon as the parcel has to wait for the relay's write limit. */
  news: Promise<Refusal>;
  /** Whether it has had to wait for the relay's write limit. */
  isDelayed(): boolean;
  cancel(): void;
}

export interface Courier {
  deliver(parcel: Progress, relay: string, onEnd: () => void): Delivery;
  screenWith(screen: Screen): void;
  guardWith(guard: Guard): void;
}

interface Messages {
  /** The first parcel of this one's message, unless that has been delivered. */
  firstOf(row: Row): Progress | undefined;
  drop(row: Row): void;
}

export function createCourier(runtime: Runtime, messages: Messages): Courier {
  const { transport, clock, warn } = runtime;
  /** Relays that refuse backdated wraps. */
  const wantFreshWraps = new Set<string>();
  const rewrapped = new WeakMap<NostrEvent, NostrEvent>();
  const warned = new QuickLRU<string, true>({ maxSize: 100 });
  let screen: Screen | undefined;
  let guard: Guard | undefined;

  /** Why the parcel may not leave now. Once part of a message is out, the rest follows whatever the screen says. */
  async function objectionTo({ row, taken }: Progress): Promise<string | undefined> {
    if (taken && screen?.isYielding()) return HELD_BACK;
    const first = messages.firstOf(row);
    if (!row.subject || !first || first.isOut) return undefined;
    const verdict = await screen?.judge(row.subject);
    if (verdict === "send") return undefined;
    if (verdict && first.isOut === undefined) {
      const { events, answered } = await transport.query([{ ids: row.message?.ids ?? [] }]);
      if (answered.length > 0) first.isOut ??= events.length > 0;
    }
    if (verdict === "drop" && first.isOut === false) messages.drop(row);
    return first.isOut ? undefined : HELD_BACK;
  }

  async function publish(
    event: NostrEvent,
    seal: NostrEvent | undefined,
    relay: string,
    options: PublishOptions,
  ): Promise<Refusal> {
    async function send(one: NostrEvent): Promise<Refusal> {
      const [failure] = (await transport.publish(one, { ...options, relays: [relay] })).failed;
      return failure && { reason: failure.reason, temporary: failure.temporary, unanswered: failure.unanswered };
    }
    if (!seal) return send(event);
    if (!wantFreshWraps.has(relay)) {
      const refusal = await send(event);
      if (meaningOf(refusal?.reason) !== "date") return refusal;
    }
    const fresh = await freshWrap(runtime, rewrapped.get(event) ?? event, seal);
    rewrapped.set(event, fresh);
    const refusal = await send(fresh);
    // Not if the fault was our clock's, since a fresh wrap tells the relay when it was really sent.
    const ageSeconds = fresh.created_at - event.created_at;
    if (!refusal && ageSeconds > 0 && ageSeconds < MAX_BACKDATING) wantFreshWraps.add(relay);
    return refusal;
  }

  async function publishAll(parcel: Progress, relay: string, options: PublishOptions): Promise<Refusal> {
    const { row, sent, refused } = parcel;
    for (const [index, event] of [...row.events.entries()].slice(sent.get(relay))) {
      if (row.guarded && !(await guard?.(event, relay))) {
        return { reason: "it waits until the relay's own version has been read", temporary: true };
      }
      const refusal = await publish(event, row.seals?.[index], relay, options);
      const first = messages.firstOf(row);
      if (first && !refusal) first.isOut = true;
      // If the connection failed, the relay may have the event all the same.
      else if (first && refusal?.reason !== HELD_BACK) first.isOut ||= undefined;
      if (refusal) {
        parcel.promised ||= refusal.temporary;
        const warning = `${relay} refused a kind ${event.kind} event: ${refusal.reason}`;
        if (!refusal.temporary && !warned.has(warning)) warn("event_refused", warning);
        if (!refusal.temporary) warned.set(warning, true);
        if (!refusal.temporary) refused.set(relay, refusal.reason);
        return refusal;
      }
      sent.set(relay, index + 1);
    }
    parcel.taken = true;
    return undefined;
  }

  return {
    screenWith(given) {
      screen = given;
    },
    guardWith(given) {
      guard = given;
    },
    deliver(parcel, relay, onEnd) {
      const { priority, at, message, expires = Number.POSITIVE_INFINITY } = parcel.row;
      const ended = new AbortController();
      let announce = (_: Refusal): void => {};
      const news = new Promise<Refusal>((resolve) => {
        announce = resolve;
      });
      let isDelayed = false;
      function onDelay(reason: string): void {
        isDelayed = true;
        parcel.promised = true;
        announce({ reason, temporary: true });
      }
      // A parcel that has expired from the start gets one attempt, and must not be sent after that was reported.
      const isOneAttempt = seconds(clock) > expires;
      const done = publishAll(parcel, relay, {
        priority,
        order: at,
        group: message?.first,
        signal: ended.signal,
        onDelay: isOneAttempt ? undefined : onDelay,
        beforeSending: async () =>
          !isOneAttempt && seconds(clock) > expires ? "it has expired" : objectionTo(parcel).catch(messageOf),
      })
        .catch((error): Refusal => ({ reason: messageOf(error), temporary: true }))
        .finally(onEnd);
      void done.then(announce);
      return { done, news, isDelayed: () => isDelayed, cancel: () => ended.abort() };
    },
  };
}
