// One connection to one relay: NIP-01 requests and publishes, and NIP-42 authentication ("signing in").
//
// NIP-01: we send REQ, and get stored EVENTs, EOSE and then live EVENTs, until either side closes the request. We send
// EVENT, and get OK with a yes or a no.
//
// NIP-42: the relay may send an AUTH challenge at any time, which we answer with a signed kind 22242 event. That
// reveals our key, so only our own relays are answered at once, and others when they refuse a request without it. A
// relay may show more after a sign-in, so `withAuth` repeats a request that a sign-in overtook.
//
// A link never reconnects. When it ends, connection.ts opens the next one.

import type { NostrEvent, Signer } from "@didactyl/signer-interface";
import {
  backoff,
  type Clock,
  elapsed,
  messageOf,
  type Socket,
  type SocketHandlers,
  seconds,
  timerSlot,
  within,
} from "@didactyl/util";
import { isEphemeralKind } from "nostr-tools/kinds";
import { isSignerAway } from "../signer-errors.ts";
import type { Filter } from "../transport.ts";
import { type Frame, parseFrame } from "./frames.ts";
import { meaningOf, type Refusal, refusalOf, wantsSignIn } from "./reasons.ts";

const CONNECT_MS = 10_000;
const ANSWER_MS = 10_000;
/** After this much silence we send a probe, and end the link unless something arrives within `ANSWER_MS`. */
const QUIET_MS = 25_000;
const MAX_CHALLENGES_A_MINUTE = 10;
/** A relay that has refused this many sign-ins in a row is taken to mean it, whatever its reason says. */
const MAX_REFUSED_SIGN_INS = 2;
/** Some relays, such as nostr-rs-relay 0.8, send no OK for a sign-in that they accept. This much silence is a yes. */
const SIGN_IN_ANSWER_MS = 2000;
const TIMED_OUT = { reason: "timed out", temporary: true, unanswered: true };

const CLOSED = { reason: "the connection closed", temporary: true };

/** Why a link ends when its probe gets no answer. */
export const STOPPED_ANSWERING = "stopped answering";

/** Makes one attempt at a connection. On one that others use too, `idPrefix` keeps our requests apart from theirs. */
export type Dial = (url: string, handlers: SocketHandlers) => Socket & { idPrefix?: string };

export interface RequestHandlers {
  onEvent(event: NostrEvent): void;
  onEose(): void;
  /** The relay closed the request or the connection ended. Not called after `close`. */
  onClosed(refusal: NonNullable<Refusal>): void;
}

export interface LinkOptions {
  url: string;
  dial: Dial;
  clock: Clock;
  signer: Signer;
  /** Answer a challenge at once. Otherwise the relay learns who we are only if it refuses to go on without. */
  eagerAuth: boolean;
  onOpen(): void;
  onAuthenticated(): void;
  /** A sign-in failed. The link stays open. */
  onTrouble(reason: string): void;
  onEnd(reason: string): void;
}

/** NIP-01 and NIP-42 over one socket, from its opening to its end. */
export interface Link {
  publish(event: NostrEvent): Promise<Refusal>;
  /** Returns a function that closes the request. */
  request(filter: Filter | Filter[], handlers: RequestHandlers): () => void;
  /** How many sign-ins the relay has accepted. An answer from before the latest may lack events that need one. */
  signIns(): number;
  /** How many frames were too long to be read. Any of them may have been an event. */
  unread(): number;
  /** Why the last sign-in failed, if no other is planned. */
  signInFault(): string | undefined;
  /** The relay's words, if it refused the last sign-in. */
  signInRefusal(): string | undefined;
  /** Answers the relay's challenge once more, even if that has failed. */
  signInAgain(): void;
  /** Answers the relay's challenges at once from now on. */
  signInUnasked(): void;
  /** Resolves once no sign-in is under way. With `demanded`, starts one if the relay has sent a challenge. */
  settleAuth(demanded: boolean): Promise<void>;
  end(reason: string): void;
  readonly ended: AbortSignal;
}

export function openLink(options: LinkOptions): Link {
  const { url, clock, signer } = options;
  const requests = new Map<string, RequestHandlers>();
  const publishes = new Map<string, { outcome: Promise<Refusal>; settle(refusal: Refusal): void }>();
  const lifetime = new AbortController();
  let serial = 0;
  let unread = 0;
  let lastHeard = elapsed(clock);
  const watchdog = timerSlot(clock);
  watchdog.set(CONNECT_MS, () => socket.end("timed out while connecting"));

  let { eagerAuth } = options;
  let challenge: string | undefined;
  /** The challenge whose answer was accepted, or refused for good. It is not answered again. */
  let answeredChallenge: string | undefined;
  let signingIn: Promise<void> | undefined;
  let signIns = 0;
  let refusedSignIns = 0;
  let lastSignInRefusal: string | undefined;
  let signInFault: string | undefined;
  let recentSignIns: number[] = [];
  const authRetry = timerSlot(clock);

  const socket = options.dial(url, {
    onOpen() {
      lastHeard = elapsed(clock);
      watchLiveness();
      options.onOpen();
    },
    onMessage(text) {
      lastHeard = elapsed(clock);
      if (text === undefined) unread++;
      const frame = text && parseFrame(text);
      if (frame) handle(frame);
    },
    onEnd(reason = "could not connect") {
      lifetime.abort();
      watchdog.clear();
      authRetry.clear();
      options.onEnd(reason);
      for (const { settle } of [...publishes.values()]) settle({ reason, temporary: true, unanswered: true });
      for (const id of [...requests.keys()]) closeRequest(id, { reason, temporary: true });
    },
  });

  const { idPrefix = "" } = socket;

  function handle(frame: Frame): void {
    // nostr-rs-relay 0.8 gives no OK for an ephemeral event. One that comes back to us was taken.
    if (frame.type === "EVENT" && isEphemeralKind(frame.event.kind)) publishes.get(frame.event.id)?.settle(undefined);
    if (frame.type === "EVENT") requests.get(frame.id)?.onEvent(frame.event);
    else if (frame.type === "EOSE") requests.get(frame.id)?.onEose();
    else if (frame.type === "CLOSED") closeRequest(frame.id, refusalOf(frame.reason));
    else if (frame.type === "OK") {
      const accepted = frame.ok || meaningOf(frame.reason) === "stored";
      publishes.get(frame.id)?.settle(accepted ? undefined : refusalOf(frame.reason));
    } else {
      challenge = frame.challenge;
      if (eagerAuth) signIn();
    }
  }

  function closeRequest(id: string, refusal: NonNullable<Refusal>): void {
    const handlers = requests.get(id);
    requests.delete(id);
    handlers?.onClosed(refusal);
  }

  // Browsers cannot send pings, so the probe is a request that matches nothing.
  function watchLiveness(): void {
    watchdog.set(Math.min(QUIET_MS, lastHeard + QUIET_MS - elapsed(clock)), () => {
      const before = lastHeard;
      if (elapsed(clock) - before < QUIET_MS) return watchLiveness();
      socket.sendJson(["REQ", `${idPrefix}alive`, { ids: ["0".repeat(64)], limit: 1 }]);
      watchdog.set(ANSWER_MS, () => {
        if (lastHeard === before) return socket.end(STOPPED_ANSWERING);
        socket.sendJson(["CLOSE", `${idPrefix}alive`]);
        watchLiveness();
      });
    });
  }

  function send(verb: "EVENT" | "AUTH", event: NostrEvent): Promise<Refusal> {
    if (lifetime.signal.aborted) return Promise.resolve(CLOSED);
    const pending = publishes.get(event.id);
    if (pending) return pending.outcome;
    let settle = (_: Refusal): void => {};
    const outcome = new Promise<Refusal>((resolve) => {
      const cancel = clock.after(ANSWER_MS, () => settle(TIMED_OUT));
      settle = (refusal) => {
        cancel();
        publishes.delete(event.id);
        resolve(refusal);
      };
    });
    publishes.set(event.id, { outcome, settle });
    socket.sendJson([verb, event]);
    return outcome;
  }

  async function sendSignIn(event: NostrEvent): Promise<Refusal> {
    const refusal = await within(clock, SIGN_IN_ANSWER_MS, send("AUTH", event));
    lastSignInRefusal = refusal?.reason;
    refusedSignIns = refusal ? refusedSignIns + 1 : 0;
    return refusal && { ...refusal, temporary: refusal.temporary && refusedSignIns < MAX_REFUSED_SIGN_INS };
  }

  function signIn(failures = 0): void {
    if (signingIn || !challenge || challenge === answeredChallenge || lifetime.signal.aborted) return;
    authRetry.clear();
    const retry = (): void => {
      if (!lifetime.signal.aborted) authRetry.set(backoff(failures), () => signIn(failures + 1));
    };
    recentSignIns = recentSignIns.filter((at) => at > elapsed(clock) - 60_000);
    if (recentSignIns.length >= MAX_CHALLENGES_A_MINUTE) return void retry();
    recentSignIns.push(elapsed(clock));
    const answered = challenge;
    const tags = [
      ["relay", url],
      ["challenge", answered],
    ];
    signingIn = signer
      .signEvent({ kind: 22242, created_at: seconds(clock), tags, content: "" }, lifetime.signal)
      .then(sendSignIn, (error): Refusal => ({ reason: messageOf(error), temporary: isSignerAway(error) }))
      .then((refusal) => {
        signingIn = undefined;
        if (lifetime.signal.aborted) return;
        if (!refusal?.temporary) answeredChallenge = answered;
        signInFault = refusal?.temporary ? undefined : refusal?.reason;
        if (refusal) options.onTrouble(`sign-in failed: ${refusal.reason}`);
        else {
          signIns++;
          options.onAuthenticated();
        }
        if (refusal?.temporary) retry();
        else signIn();
      });
  }

  return {
    publish: (event) => send("EVENT", event),
    request(filter, handlers) {
      const id = `${idPrefix}r${++serial}`;
      requests.set(id, handlers);
      if (lifetime.signal.aborted) queueMicrotask(() => closeRequest(id, CLOSED));
      socket.sendJson(["REQ", id, ...[filter].flat()]);
      return () => {
        if (requests.delete(id)) socket.sendJson(["CLOSE", id]);
      };
    },
    signIns: () => signIns,
    unread: () => unread,
    signInFault: () => signInFault,
    signInRefusal: () => lastSignInRefusal,
    signInAgain() {
      if (!signingIn) answeredChallenge = undefined;
      signIn();
    },
    signInUnasked() {
      eagerAuth = true;
      signIn();
    },
    async settleAuth(demanded) {
      if (demanded) {
        // A relay may forget a sign-in and ask again under the same challenge.
        if (!signingIn && !signInFault && signIns > 0) answeredChallenge = undefined;
        signIn();
      }
      while (signingIn) await signingIn;
    },
    end: socket.end,
    ended: lifetime.signal,
  };
}

/**
 * Runs `attempt`, signs in if the relay demands it, and runs it once more if a sign-in succeeded meanwhile. With
 * `successIsFinal`, as for a publish, a success is never repeated. A query is, since it may now return more.
 */
export async function withAuth<Outcome extends { refusal: Refusal }>(
  link: Link,
  attempt: () => Promise<Outcome>,
  successIsFinal: boolean,
): Promise<Outcome> {
  const before = link.signIns();
  const outcome = await attempt();
  if (!outcome.refusal && successIsFinal) return outcome;
  const demanded = link.signIns() === before && wantsSignIn(outcome.refusal);
  await link.settleAuth(demanded);
  if (link.signIns() !== before) return attempt();
  const why = demanded && link.signInRefusal();
  if (!why || !outcome.refusal) return outcome;
  return { ...outcome, refusal: { ...outcome.refusal, reason: `${outcome.refusal.reason}; sign-in failed: ${why}` } };
}
