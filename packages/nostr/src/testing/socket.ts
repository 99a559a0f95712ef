import type { WebSocketLike } from "@didactyl/util";
import type { ListeningRelay, RelayEnd } from "./relay.ts";

type EventType = "open" | "message" | "error" | "close";
type Listener = (event: object) => void;

/** As much of a WebSocket as relay libraries use. Without a relay, the connection is refused. */
export class SocketInMemory implements WebSocketLike {
  static readonly CONNECTING = 0;
  static readonly OPEN = 1;
  static readonly CLOSING = 2;
  static readonly CLOSED = 3;

  readyState: number = SocketInMemory.CONNECTING;
  onopen: Listener | null = null;
  onmessage: Listener | null = null;
  onerror: Listener | null = null;
  onclose: Listener | null = null;
  readonly #listeners = {
    open: new Set<Listener>(),
    message: new Set<Listener>(),
    error: new Set<Listener>(),
    close: new Set<Listener>(),
  };
  readonly #relayEnd: RelayEnd | undefined;

  constructor(relay: ListeningRelay | undefined) {
    this.#relayEnd = relay?.connect({
      emit: (type) => this.#change(type),
      deliver: (data) => this.#fire("message", { data }),
    });
    if (!relay) queueMicrotask(() => this.#change("error"));
  }

  #fire(type: EventType, event: object): void {
    this[`on${type}`]?.(event);
    for (const listener of [...this.#listeners[type]]) listener(event);
  }

  #change(type: Exclude<EventType, "message">): void {
    if (this.readyState === SocketInMemory.CLOSED) return;
    const wasClean = type === "close" && this.readyState === SocketInMemory.CLOSING;
    this.readyState = type === "open" ? SocketInMemory.OPEN : SocketInMemory.CLOSED;
    if (type === "error") this.#fire("error", { message: "connection refused" });
    if (type === "open") this.#fire("open", {});
    else this.#fire("close", { wasClean });
  }

  addEventListener(type: EventType, listener: Listener): void {
    this.#listeners[type].add(listener);
  }

  removeEventListener(type: EventType, listener: Listener): void {
    this.#listeners[type].delete(listener);
  }

  send(text: string): void {
    this.#relayEnd?.send(text);
  }

  close(): void {
    if (this.readyState === SocketInMemory.CONNECTING) queueMicrotask(() => this.#change("error"));
    if (this.readyState !== SocketInMemory.CLOSED) this.readyState = SocketInMemory.CLOSING;
    this.#relayEnd?.close();
  }
}
