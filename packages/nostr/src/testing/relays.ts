import { type Clock, createListeners, systemClock, type WebSocketClass, type WebSocketLike } from "@didactyl/util";
import { parseRelayUrl } from "../address.ts";

import { createMemoryRelay, type ListeningRelay, type MemoryRelay, type RelayEnd } from "./relay.ts";
import type { RelayFaults } from "./session.ts";

const READY_STATE = { open: 1, error: 3, close: 3 };

export interface MemoryRelays {
  /** For `relayPool`. It reaches the added relays, and any other URL refuses the connection. */
  WebSocket: WebSocketClass;
  /** Starts a relay, at wss://relay1.example and so on unless given a URL. */
  add(url?: string, faults?: RelayFaults): MemoryRelay;
}

/**
 * A network of relays in memory. Frames travel by microtask, so only a fault needs the clock.
 *
 * @example
 * const { WebSocket, add } = memoryRelays();
 * const relay = add();
 * const transport = relayPool([relay.url], { WebSocket });
 * relay.faults.down = true;
 */
export function memoryRelays({ clock = systemClock }: { clock?: Clock } = {}): MemoryRelays {
  const listening = new Map<string, ListeningRelay>();

  class MemorySocket implements WebSocketLike {
    readyState = 0;
    readonly #events = createListeners<[type: string, event: object]>();
    readonly #relayEnd: RelayEnd | undefined;

    constructor(url: string) {
      const emit = (type: keyof typeof READY_STATE): void => {
        this.readyState = READY_STATE[type];
        this.#events.emit(type, type === "error" ? { message: "connection refused" } : {});
        if (type === "error") emit("close");
      };
      const deliver = (data: string): void => this.#events.emit("message", { data });
      this.#relayEnd = listening.get(parseRelayUrl(url))?.connect({ emit, deliver });
      if (!this.#relayEnd) queueMicrotask(() => emit("error"));
    }

    addEventListener(type: string, listener: (event: object) => void): void {
      this.#events.add((fired, event) => fired === type && listener(event));
    }

    send(text: string): void {
      this.#relayEnd?.send(text);
    }

    close(): void {
      this.#relayEnd?.close();
    }
  }

  return {
    WebSocket: MemorySocket,
    add(url = `wss://relay${listening.size + 1}.example`, faults = {}) {
      const added = createMemoryRelay(parseRelayUrl(url), faults, clock);
      listening.set(added.relay.url, added);
      return added.relay;
    },
  };
}
