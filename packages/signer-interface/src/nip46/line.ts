import { type Clock, parseJson } from "@didactyl/util";
import * as z from "zod";
import { eventSchema } from "../event.ts";
import { oneLine } from "../remote.ts";
import type { NostrEvent, Signer } from "../signer.ts";

export const NOSTR_CONNECT = 24_133;
const RELAY_AUTH = 22_242;
const MAX_FRAME_CHARACTERS = 512 * 1024;
const PATIENCE_MS = 5000;
const MAX_BACKOFF_MS = 10_000;
/** Allows for a bunker whose clock is behind. */
const LOOK_BACK_SECONDS = 900;

/** The part of a WebSocket that is used. The browser's, Node's and `ws` all fit. */
interface WebSocketLike {
  send(data: string): void;
  close(): void;
  terminate?(): void;
  addEventListener(type: "open" | "message" | "error" | "close", listener: (event: object) => void): void;
}

export type WebSocketClass = new (url: string) => WebSocketLike;

interface LineOptions {
  WebSocket: WebSocketClass;
  clock: Clock;
  client: Signer;
  clientPubkey: string;
  /** The requests to send on connecting. */
  waiting(): NostrEvent[];
  /** Gets events of the right shape, not yet verified. */
  onEvent(event: NostrEvent): void;
}

export interface Line {
  send(event: NostrEvent): void;
  /** Why the relay is of no use at present, if so. */
  trouble(): string | undefined;
  close(): void;
}

const frameSchema = z.array(z.unknown()).catch([]);

/** Keeps one relay connected and subscribed to what is sent to the client. */
export function openLine(url: string, options: LineOptions): Line {
  const { clock, client } = options;
  let socket: WebSocketLike | undefined;
  let open = false;
  let trouble: string | undefined;
  let failures = 0;
  let authId: string | undefined;
  /** One timer at a time: the next attempt, or the deadline for a sign of life. */
  let cancelTimer: (() => void) | undefined;

  function setTimer(ms?: number, run = (): void => {}): void {
    cancelTimer?.();
    cancelTimer = ms === undefined ? undefined : clock.after(ms, run);
  }

  function hangUp(): void {
    const old = socket;
    socket = undefined;
    open = false;
    setTimer();
    if (old?.terminate) old.terminate();
    else old?.close();
  }

  function fail(reason: string): void {
    hangUp();
    trouble = reason;
    setTimer(Math.min(MAX_BACKOFF_MS, 500 * 2 ** failures++) * (0.75 + Math.random() / 4), connect);
  }

  const write = (...frame: unknown[]): void => void (open && socket?.send(JSON.stringify(frame)));
  const now = (): number => Math.floor(clock.now() / 1000);

  function subscribe(): void {
    const since = now() - LOOK_BACK_SECONDS;
    setTimer(PATIENCE_MS, () => fail("it stopped answering"));
    write("REQ", "nip46", { kinds: [NOSTR_CONNECT], "#p": [options.clientPubkey], since, limit: 20 });
  }

  function begin(): void {
    subscribe();
    for (const event of options.waiting()) write("EVENT", event);
  }

  async function authenticate(challenge: string): Promise<void> {
    const tags = Object.entries({ relay: url, challenge });
    const event = await client.signEvent({ kind: RELAY_AUTH, created_at: now(), tags, content: "" });
    authId = event.id;
    write("AUTH", event);
  }

  let subscribed = false;
  function receive(data: unknown): void {
    if (typeof data !== "string" || data.length > MAX_FRAME_CHARACTERS) return;
    const [type, first, second, third] = frameSchema.parse(parseJson(data));
    if (type === "EOSE") [subscribed, failures, trouble] = [true, 0, undefined];
    if (subscribed) setTimer();
    if (type === "EVENT") {
      const event = eventSchema.safeParse(second).data;
      if (event?.kind === NOSTR_CONNECT) options.onEvent(event);
    } else if (type === "AUTH" && typeof first === "string") {
      void authenticate(first);
    } else if (type === "OK") {
      if (second !== true) trouble = oneLine(third);
      else if (first === authId) begin();
      else if (subscribed) trouble = undefined;
    } else if (type === "CLOSED") {
      subscribed = false;
      // Not at once, since a sign-in may be under way.
      setTimer(PATIENCE_MS, () => fail(oneLine(second)));
    }
  }

  function connect(): void {
    subscribed = false;
    let mine: WebSocketLike;
    try {
      mine = new options.WebSocket(url);
    } catch (error) {
      fail(oneLine(error));
      return;
    }
    socket = mine;
    setTimer(2 * PATIENCE_MS, () => fail("connecting timed out"));
    // Listeners stay for good: `ws` throws if a socket that we gave up on fails unheard.
    const on: WebSocketLike["addEventListener"] = (type, listener) =>
      mine.addEventListener(type, (event) => socket === mine && listener(event));
    on("open", () => {
      open = true;
      begin();
    });
    on("message", (event) => receive("data" in event && event.data));
    on("error", (event) => fail(oneLine(("message" in event && event.message) || "the connection failed")));
    on("close", () => fail("the connection closed"));
  }

  connect();
  return {
    send(event) {
      // Not every relay acknowledges an ephemeral event, so silence is first tested with a REQ.
      if (open && !cancelTimer) setTimer(PATIENCE_MS, subscribe);
      write("EVENT", event);
    },
    trouble: () => trouble && `${url}: ${trouble}`,
    close: hangUp,
  };
}
