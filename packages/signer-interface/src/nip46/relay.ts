import {
  type Clock,
  oneLine,
  openSocket,
  parseJson,
  type Socket,
  seconds,
  timerSlot,
  type WebSocketClass,
} from "@didactyl/util";
import * as z from "zod";
import { eventSchema } from "../event-schema.ts";

import type { NostrEvent, Signer } from "../signer.ts";
import { createPace, type Pace } from "./pace.ts";

export const NOSTR_CONNECT = 24_133;
const RELAY_AUTH = 22_242;

const ANSWER_MS = 5000;
const MAX_BACKOFF_MS = 10_000;
const LIMITED = /^(error: *)?(rate-limited|banned):/i;

/** A request on its way to the bunker. */
export interface Outgoing {
  /** The lowest is sent first. */
  rank: number;
  /** It may never be answered, so the next request does not wait for that. */
  isOptional?: boolean;
  /** It asks why a request has no answer, so it does not wait for that one. Nor is it sent again after a reconnect. */
  isProbe?: boolean;
  /** Some relay has accepted its event. */
  isTaken?: boolean;
  /** Called when its turn comes, since relays refuse an ephemeral event that has grown old. */
  event(): Promise<NostrEvent>;
}

export interface BunkerRelayOptions {
  WebSocket: WebSocketClass;
  clock: Clock;
  client: Signer;
  clientPubkey: string;
  /** Called when `holds` or `carries` may have changed. */
  onChange(): void;
  /** Gets events of the right shape, not yet verified. */
  onEvent(event: NostrEvent): void;
}

export interface BunkerRelay {
  pace: Pace;
  /** Queues a request, or queues it again. It is also sent again after each reconnect, until it is withdrawn. */
  send(request: Outgoing): void;
  withdraw(request: Outgoing): void;
  /** Lets the next request go, although the last has no answer yet. */
  endTurn(): void;
  /** Whether the relay works, and the request waits for its turn. */
  holds(request: Outgoing): boolean;
  /** Whether the request was sent and not refused. */
  carries(request: Outgoing): boolean;
  /** Why the relay is of no use at present, if so. */
  problem(): string | undefined;
  close(): void;
}

const frameSchema = z.array(z.unknown()).catch([]);

/**
 * Keeps one relay connected and subscribed to what is sent to the client. Requests go one at a time: relays ban those
 * whom they have refused too often, and a burst that meets a write limit would be refused many times over.
 */
export function openBunkerRelay(url: string, options: BunkerRelayOptions): BunkerRelay {
  const { clock, client } = options;
  let socket: Socket;
  let subscribed = false;
  let problem: string | undefined;
  let failures = 0;
  let authId: string | undefined;
  /** For the next connection attempt, or for the deadline by which the relay must answer. */
  const timer = timerSlot(clock);

  const pace = createPace(clock);
  const queued = new Set<Outgoing>();
  /** With the id of the event that each was sent as, once that is signed. */
  const sent = new Map<Outgoing, string | undefined>();
  const refused = new Set<Outgoing>();
  /** The request whose answer the next one waits for. */
  let turn: Outgoing | undefined;
  const paceTimer = timerSlot(clock);

  const write = (...frame: unknown[]): void => socket.sendJson(frame);

  function subscribe(): void {
    timer.set(ANSWER_MS, () => socket.end("it stopped answering"));
    // No `since`: either clock may be wrong, and an old answer matches no request.
    write("REQ", "nip46", { kinds: [NOSTR_CONNECT], "#p": [options.clientPubkey], limit: 20 });
  }

  async function publish(request: Outgoing): Promise<void> {
    const event = await request.event();
    if (!sent.has(request)) return;
    sent.set(request, event.id);
    // Not every relay acknowledges an ephemeral event, so silence is first tested with a REQ.
    if (socket.isOpen() && !timer.isSet()) timer.set(ANSWER_MS, subscribe);
    write("EVENT", event);
  }

  function sendNext(): void {
    paceTimer.clear();
    for (const request of [...queued].sort((one, other) => one.rank - other.rank)) {
      if (!socket.isOpen() || (turn && !request.isProbe)) continue;
      if (pace.waitMs() > 0) {
        paceTimer.set(pace.waitMs(), sendNext);
        break;
      }
      if (!request.isProbe && !request.isOptional) turn = request;
      queued.delete(request);
      sent.set(request, undefined);
      pace.spend();
      // The channel hears by itself of an event that cannot be made.
      publish(request).catch(() => {});
    }
    options.onChange();
  }

  function endTurn(): void {
    turn = undefined;
    sendNext();
  }

  function remove(request: Outgoing): void {
    for (const place of [queued, sent, refused]) place.delete(request);
    if (turn === request) turn = undefined;
  }

  function enqueue(request: Outgoing): void {
    remove(request);
    queued.add(request);
  }

  function begin(): void {
    subscribe();
    for (const request of [...sent.keys(), ...refused]) if (!request.isProbe) enqueue(request);
    endTurn();
  }

  function acknowledged(id: unknown, isTaken: boolean, reason: string): void {
    const [request] = [...sent].find(([, sentAs]) => sentAs === id) ?? [];
    if (isTaken) {
      if (request) request.isTaken = true;
      if (subscribed) problem = undefined;
      return;
    }
    const limit = LIMITED.exec(reason)?.[2]?.toLowerCase();
    const isWorthWaiting = limit === "rate-limited" && !pace.isSlowest();
    if (limit) pace.slowDown();
    if (!isWorthWaiting) problem = reason;
    if (request) {
      remove(request);
      (isWorthWaiting ? queued : refused).add(request);
    }
    sendNext();
  }

  async function authenticate(challenge: string): Promise<void> {
    const tags = Object.entries({ relay: url, challenge });
    const event = await client.signEvent({ kind: RELAY_AUTH, created_at: seconds(clock), tags, content: "" });
    authId = event.id;
    write("AUTH", event);
  }

  function receive(text: string | undefined): void {
    if (text === undefined) return;
    const [type, first, second, third] = frameSchema.parse(parseJson(text));
    if (type === "EOSE") [subscribed, failures, problem] = [true, 0, undefined];
    if (subscribed) timer.clear();
    if (type === "EVENT") {
      const event = eventSchema.safeParse(second).data;
      if (event?.kind === NOSTR_CONNECT) options.onEvent(event);
    } else if (type === "AUTH" && typeof first === "string") {
      void authenticate(first);
    } else if (type === "OK") {
      if (second === true && first === authId) begin();
      else acknowledged(first, second === true, oneLine(third));
    } else if (type === "CLOSED") {
      subscribed = false;
      // The connection is not ended at once: a NIP-42 sign-in may be under way, after which we subscribe again.
      timer.set(ANSWER_MS, () => socket.end(oneLine(second)));
    }
  }

  function connect(): void {
    subscribed = false;
    timer.set(2 * ANSWER_MS, () => socket.end("connecting timed out"));
    socket = openSocket(options.WebSocket, url, {
      onOpen: begin,
      onMessage: receive,
      onEnd(reason = "the connection failed") {
        problem = reason;
        timer.set(Math.min(MAX_BACKOFF_MS, 500 * 2 ** failures++) * (0.75 + Math.random() / 4), connect);
        options.onChange();
      },
    });
  }

  connect();
  return {
    pace,
    endTurn,
    send(request) {
      enqueue(request);
      sendNext();
    },
    withdraw(request) {
      remove(request);
      sendNext();
    },
    holds: (request) => queued.has(request) && socket.isOpen() && !problem,
    carries: (request) => sent.has(request),
    problem: () => problem && `${url}: ${problem}`,
    close() {
      socket.end("closed by us");
      // Ending the socket has set the timer to reconnect.
      timer.clear();
      paceTimer.clear();
    },
  };
}
