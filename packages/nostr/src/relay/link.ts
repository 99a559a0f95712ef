import type { NostrEvent, Signer } from "@didactyl/signer-interface";
import { backoff, type Clock, messageOf, seconds } from "@didactyl/util";
import type { Filter } from "../transport.ts";
import { isSignerAway } from "../warning.ts";
import { type Frame, openSocket, type WebSocketClass } from "./socket.ts";

const CONNECT_MS = 10_000;
const ANSWER_MS = 10_000;
/** After this much silence we ask the relay something, and give it `ANSWER_MS` to show a sign of life. */
const QUIET_MS = 25_000;
const MAX_CHALLENGES_A_MINUTE = 10;

/** Undefined means that the relay said yes. */
export type Refusal = { reason: string; temporary: boolean } | undefined;

export interface RequestHandlers {
  onEvent(event: NostrEvent): void;
  onEose(): void;
  /** The relay closed the request or the connection ended. Not called after `close`. */
  onClosed(refusal: NonNullable<Refusal>): void;
}

export interface LinkOptions {
  url: string;
  WebSocket: WebSocketClass;
  clock: Clock;
  signer: Signer;
  /** Answer a challenge at once. Otherwise the relay learns who we are only if it refuses to go on without. */
  eagerAuth: boolean;
  onOpen(): void;
  onAuthenticated(): void;
  onTrouble(reason: string): void;
  onEnd(reason: string): void;
}

/** NIP-01 and NIP-42 over one socket, from its opening to its end. */
export interface Link {
  publish(event: NostrEvent): Promise<Refusal>;
  /** Returns a function that closes the request. */
  request(filter: Filter, handlers: RequestHandlers): () => void;
  /** Goes up each time the relay accepts our sign-in. What it said before that may have been the public view. */
  signIns(): number;
  /** Resolves once no sign-in is under way. With `demanded`, starts one if the relay has sent a challenge. */
  settleAuth(demanded: boolean): Promise<void>;
  end(reason: string): void;
  readonly ended: AbortSignal;
}

/** NIP-01's prefixes. An unknown or missing one counts as temporary, which errs toward delivery. */
function refusalOf(reason: string): NonNullable<Refusal> {
  const lasting = /^(blocked|invalid|restricted|pow|mute|unsupported|payment-required)\b/.test(reason);
  return { reason: reason || "refused with no reason", temporary: !lasting };
}

export function openLink(options: LinkOptions): Link {
  const { url, clock, signer } = options;
  const requests = new Map<string, RequestHandlers>();
  const publishes = new Map<string, { outcome: Promise<Refusal>; settle(refusal: Refusal): void }>();
  const life = new AbortController();
  let serial = 0;
  let lastHeard = clock.now();
  let cancelWatch = clock.after(CONNECT_MS, () => socket.end("timed out while connecting"));

  let challenge: string | undefined;
  let answeredChallenge: string | undefined;
  let signingIn: Promise<void> | undefined;
  let signIns = 0;
  let recentSignIns: number[] = [];
  let cancelAuthRetry = (): void => {};

  const socket = openSocket(options.WebSocket, url, {
    onOpen() {
      cancelWatch();
      lastHeard = clock.now();
      watchLiveness();
      options.onOpen();
    },
    onFrame(frame) {
      lastHeard = clock.now();
      if (frame) handle(frame);
    },
    onEnd(reason) {
      life.abort();
      cancelWatch();
      cancelAuthRetry();
      options.onEnd(reason);
      for (const { settle } of [...publishes.values()]) settle({ reason, temporary: true });
      for (const id of [...requests.keys()]) closeRequest(id, { reason, temporary: true });
    },
  });

  function handle(frame: Frame): void {
    if (frame.type === "EVENT") requests.get(frame.id)?.onEvent(frame.event);
    else if (frame.type === "EOSE") requests.get(frame.id)?.onEose();
    else if (frame.type === "CLOSED") closeRequest(frame.id, refusalOf(frame.reason));
    else if (frame.type === "OK") {
      publishes
        .get(frame.id)
        ?.settle(frame.ok || frame.reason.startsWith("duplicate:") ? undefined : refusalOf(frame.reason));
    } else {
      challenge = frame.challenge;
      if (options.eagerAuth) signIn();
    }
  }

  function closeRequest(id: string, refusal: NonNullable<Refusal>): void {
    const handlers = requests.get(id);
    requests.delete(id);
    handlers?.onClosed(refusal);
  }

  // Browsers cannot send pings, so the probe is a request that matches nothing.
  function watchLiveness(): void {
    cancelWatch = clock.after(Math.min(QUIET_MS, lastHeard + QUIET_MS - clock.now()), () => {
      const before = lastHeard;
      if (Math.abs(clock.now() - before) < QUIET_MS) return watchLiveness();
      socket.send(["REQ", "alive", { ids: ["0".repeat(64)], limit: 1 }]);
      cancelWatch = clock.after(ANSWER_MS, () => {
        if (lastHeard === before) return socket.end("stopped answering");
        socket.send(["CLOSE", "alive"]);
        watchLiveness();
      });
    });
  }

  function send(verb: "EVENT" | "AUTH", event: NostrEvent): Promise<Refusal> {
    if (life.signal.aborted) return Promise.resolve({ reason: "the connection closed", temporary: true });
    const pending = publishes.get(event.id);
    if (pending) return pending.outcome;
    let settle = (_: Refusal): void => {};
    const outcome = new Promise<Refusal>((resolve) => {
      const cancel = clock.after(ANSWER_MS, () => settle({ reason: "timed out", temporary: true }));
      settle = (refusal) => {
        cancel();
        publishes.delete(event.id);
        resolve(refusal);
      };
    });
    publishes.set(event.id, { outcome, settle });
    socket.send([verb, event]);
    return outcome;
  }

  function signIn(failures = 0): void {
    if (signingIn || !challenge || challenge === answeredChallenge || life.signal.aborted) return;
    cancelAuthRetry();
    const retry = (): void => {
      if (!life.signal.aborted) cancelAuthRetry = clock.after(backoff(failures), () => signIn(failures + 1));
    };
    recentSignIns = recentSignIns.filter((at) => at > clock.now() - 60_000);
    if (recentSignIns.length >= MAX_CHALLENGES_A_MINUTE) return void retry();
    recentSignIns.push(clock.now());
    const answered = challenge;
    const tags = [
      ["relay", url],
      ["challenge", answered],
    ];
    signingIn = signer
      .signEvent({ kind: 22242, created_at: seconds(clock), tags, content: "" }, life.signal)
      .then(
        (event) => send("AUTH", event),
        (error): Refusal => ({ reason: messageOf(error), temporary: isSignerAway(error) }),
      )
      .then((refusal) => {
        signingIn = undefined;
        if (life.signal.aborted) return;
        if (!refusal?.temporary) answeredChallenge = answered;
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
      const id = `r${++serial}`;
      requests.set(id, handlers);
      if (life.signal.aborted)
        queueMicrotask(() => closeRequest(id, { reason: "the connection closed", temporary: true }));
      socket.send(["REQ", id, filter]);
      return () => {
        if (requests.delete(id)) socket.send(["CLOSE", id]);
      };
    },
    signIns: () => signIns,
    async settleAuth(demanded) {
      if (demanded) {
        // A relay may forget a sign-in and ask again under the same challenge.
        if (!signingIn && signIns > 0) answeredChallenge = undefined;
        signIn();
      }
      while (signingIn) await signingIn;
    },
    end: socket.end,
    ended: life.signal,
  };
}

/** Runs a request, and again if a sign-in since then may change its answer. */
export async function withAuth<Outcome extends { refusal: Refusal }>(
  link: Link,
  attempt: () => Promise<Outcome>,
  acceptedStands: boolean,
): Promise<Outcome> {
  const before = link.signIns();
  const outcome = await attempt();
  if (!outcome.refusal && acceptedStands) return outcome;
  const demanded = link.signIns() === before && /^(auth-required|restricted)\b/.test(outcome.refusal?.reason ?? "");
  await link.settleAuth(demanded);
  return link.signIns() === before ? outcome : attempt();
}
