import { isFields } from "./json.ts";
import { oneLine } from "./text.ts";

/** Longer frames are dropped unread, so that a server cannot make us parse text of any size. */
export const MAX_FRAME_CHARACTERS = 512 * 1024;
const OPEN = 1;

/** The part of a WebSocket that is used. The browser's, Node's and `ws` all fit. */
export interface WebSocketLike {
  readonly readyState?: number;
  send(data: string): void;
  close(): void;
  /** `ws` only: drops a dead connection without waiting for the closing handshake. */
  terminate?(): void;
  addEventListener(type: "open" | "message" | "error" | "close", listener: (event: object) => void): void;
}

export type WebSocketClass = new (url: string) => WebSocketLike;

/** None of these is called before `openSocket` has returned. */
export interface SocketHandlers {
  onOpen(): void;
  /** Gets undefined for a frame that is binary or too long, which still shows that the server is alive. */
  onMessage(text: string | undefined): void;
  /** Called once, and nothing is called after it. `reason` is undefined for an error that came with no message. */
  onEnd(reason: string | undefined): void;
}

export interface Socket {
  isOpen(): boolean;
  /** Sends a value as JSON text. Does nothing unless the socket is open. */
  sendJson(value: unknown): void;
  /** Drops the connection and calls `onEnd` with this reason, unless it has ended already. */
  end(reason: string): void;
}

/**
 * Makes one attempt at a WebSocket connection. Implementations report failure in different ways: by throwing, by an
 * "error" event, by a "close" event, or by several of them. Here each way becomes one call of `onEnd`.
 *
 * @example
 * const socket = openSocket(WebSocket, "wss://example.com", {
 *   onOpen: () => socket.sendJson(["hello"]),
 *   onMessage: (text) => console.log(text),
 *   onEnd: (reason = "could not connect") => console.log(reason),
 * });
 */
export function openSocket(WebSocket: WebSocketClass, url: string, handlers: SocketHandlers): Socket {
  let socket: WebSocketLike | undefined;
  let state: "connecting" | "open" | "ended" = "connecting";

  function end(reason: string | undefined): void {
    // Node 22's WebSocket fires "error" again from inside close(), so this must not re-enter.
    if (state === "ended") return;
    state = "ended";
    try {
      if (socket?.terminate) socket.terminate();
      else socket?.close();
    } catch {
      // It was never open.
    }
    handlers.onEnd(reason);
  }

  try {
    socket = new WebSocket(url);
    // Never removed: `ws` throws an uncaught exception for an error that has no listener, even after closing.
    socket.addEventListener("error", (event) => end(reasonIn(event)));
    socket.addEventListener("close", () => end("the connection closed"));
    socket.addEventListener("open", () => {
      if (state === "ended") return;
      state = "open";
      handlers.onOpen();
    });
    socket.addEventListener("message", (event) => state === "ended" || handlers.onMessage(textIn(event)));
  } catch (error) {
    queueMicrotask(() => end(reasonIn(error)));
  }
  return {
    end,
    isOpen: () => state === "open",
    sendJson(value) {
      if (state === "open" && (socket?.readyState ?? OPEN) === OPEN) socket?.send(JSON.stringify(value));
    },
  };
}

function textIn({ data }: { data?: unknown }): string | undefined {
  return typeof data === "string" && data.length <= MAX_FRAME_CHARACTERS ? data : undefined;
}

function reasonIn(error: unknown): string | undefined {
  return isFields(error) && typeof error.message === "string" && error.message ? oneLine(error.message) : undefined;
}
