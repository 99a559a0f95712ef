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
import { eventSchema } from "../event.ts";

import type { NostrEvent, Signer } from "../signer.ts";

export const NOSTR_CONNECT = 24_133;
const RELAY_AUTH = 22_242;

const ANSWER_MS = 5000;
const MAX_BACKOFF_MS = 10_000;
/** Allows for a bunker whose clock is behind. */
const LOOK_BACK_SECONDS = 900;

interface BunkerRelayOptions {
  WebSocket: WebSocketClass;
  clock: Clock;
  client: Signer;
  clientPubkey: string;
  /** The requests to send on connecting. */
  waiting(): NostrEvent[];
  /** Gets events of the right shape, not yet verified. */
  onEvent(event: NostrEvent): void;
}

export interface BunkerRelay {
  send(event: NostrEvent): void;
  /** Why the relay is of no use at present, if so. */
  problem(): string | undefined;
  close(): void;
}

const frameSchema = z.array(z.unknown()).catch([]);

/** Keeps one relay connected and subscribed to what is sent to the client. */
export function openBunkerRelay(url: string, options: BunkerRelayOptions): BunkerRelay {
  const { clock, client } = options;
  let socket: Socket;
  let subscribed = false;
  let problem: string | undefined;
  let failures = 0;
  let authId: string | undefined;
  /** For the next connection attempt, or for the deadline by which the relay must answer. */
  const timer = timerSlot(clock);

  const write = (...frame: unknown[]): void => socket.sendJson(frame);

  function subscribe(): void {
    const since = seconds(clock) - LOOK_BACK_SECONDS;
    timer.set(ANSWER_MS, () => socket.end("it stopped answering"));
    write("REQ", "nip46", { kinds: [NOSTR_CONNECT], "#p": [options.clientPubkey], since, limit: 20 });
  }

  function begin(): void {
    subscribe();
    for (const event of options.waiting()) write("EVENT", event);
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
      if (second !== true) problem = oneLine(third);
      else if (first === authId) begin();
      else if (subscribed) problem = undefined;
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
      },
    });
  }

  connect();
  return {
    send(event) {
      // Not every relay acknowledges an ephemeral event, so silence is first tested with a REQ.
      if (socket.isOpen() && !timer.isSet()) timer.set(ANSWER_MS, subscribe);
      write("EVENT", event);
    },
    problem: () => problem && `${url}: ${problem}`,
    close() {
      socket.end("closed by us");
      // Ending the socket has set the timer to reconnect.
      timer.clear();
    },
  };
}
