import { eventSchema } from "@didactyl/signer-interface";
import { parseJson } from "@didactyl/util";
import * as z from "zod";

/** Longer frames are dropped unread. */
const MAX_FRAME_CHARACTERS = 512 * 1024;
const OPEN = 1;

/** The part of a WebSocket that is used. The browser's, Node's and `ws` all fit. */
export interface WebSocketLike {
  readonly readyState: number;
  send(data: string): void;
  close(): void;
  /** `ws` only: drops a dead connection without waiting for the closing handshake. */
  terminate?(): void;
  addEventListener(type: "open" | "message" | "error" | "close", listener: (event: object) => void): void;
}

export type WebSocketClass = new (url: string) => WebSocketLike;

/** A relay's words end up in logs and results, so they are kept to one short line. */
const reason = z
  .string()
  .catch("")
  .default("")
  .transform((text) => text.slice(0, 160).replace(/\p{C}+/gu, " "));
const rest = z.unknown();

const frameSchemas = new Map<unknown, z.ZodType<Frame>>([
  [
    "EVENT",
    z.tuple([rest, z.string(), eventSchema], rest).transform(([, id, event]) => ({ type: "EVENT", id, event })),
  ],
  ["EOSE", z.tuple([rest, z.string()], rest).transform(([, id]) => ({ type: "EOSE", id }))],
  ["CLOSED", z.tuple([rest, z.string(), reason], rest).transform(([, id, reason]) => ({ type: "CLOSED", id, reason }))],
  [
    "OK",
    z
      .tuple([rest, z.string(), z.boolean(), reason], rest)
      .transform(([, id, ok, reason]) => ({ type: "OK", id, ok, reason })),
  ],
  ["AUTH", z.tuple([rest, z.string().max(1024)], rest).transform(([, challenge]) => ({ type: "AUTH", challenge }))],
] satisfies [string, z.ZodType<Frame>][]);

export type Frame =
  | { type: "EVENT"; id: string; event: z.output<typeof eventSchema> }
  | { type: "EOSE"; id: string }
  | { type: "CLOSED"; id: string; reason: string }
  | { type: "OK"; id: string; ok: boolean; reason: string }
  | { type: "AUTH"; challenge: string };

export interface SocketHandlers {
  onOpen(): void;
  /** Gets undefined for a frame that is malformed, too long or of no use: it still shows that the relay is alive. */
  onFrame(frame: Frame | undefined): void;
  /** Called once, and nothing is called after it. */
  onEnd(reason: string): void;
}

export interface Socket {
  send(message: unknown[]): void;
  end(reason: string): void;
}

/** One attempt at a connection, with the ways in which WebSocket implementations throw taken out. */
export function openSocket(WebSocket: WebSocketClass, url: string, handlers: SocketHandlers): Socket {
  let socket: WebSocketLike | undefined;
  let ended = false;

  function end(why: string): void {
    // Node 22's WebSocket fires "error" again from inside close(), so this must not re-enter.
    if (ended) return;
    ended = true;
    try {
      if (socket?.terminate) socket.terminate();
      else socket?.close();
    } catch {
      // It was never open.
    }
    handlers.onEnd(why);
  }

  try {
    socket = new WebSocket(url);
    // Never removed: `ws` throws an uncaught exception for an error that has no listener, even after closing.
    socket.addEventListener("error", (event) => end(describeError(event)));
    socket.addEventListener("close", () => end("the connection closed"));
    socket.addEventListener("open", () => ended || handlers.onOpen());
    socket.addEventListener(
      "message",
      (event) => ended || handlers.onFrame("data" in event ? readFrame(event.data) : undefined),
    );
  } catch (error) {
    queueMicrotask(() => end(describeError(error)));
  }
  return {
    end,
    send(message) {
      if (!ended && socket?.readyState === OPEN) socket.send(JSON.stringify(message));
    },
  };
}

function readFrame(data: unknown): Frame | undefined {
  const value = typeof data === "string" && data.length <= MAX_FRAME_CHARACTERS ? parseJson(data) : undefined;
  return Array.isArray(value) ? frameSchemas.get(value[0])?.safeParse(value).data : undefined;
}

function describeError(event: unknown): string {
  return z.object({ message: reason }).safeParse(event).data?.message || "could not connect";
}
