import { type Clock, systemClock } from "@didactyl/util";
import { parseRelayUrl } from "../address.ts";
import type { WebSocketClass, WebSocketLike } from "../relay/socket.ts";
import { type ListeningRelay, type MemoryRelay, memoryRelay, type Wire } from "./relay.ts";
import type { RelayFaults } from "./session.ts";

const READY_STATE = { open: 1, error: 3, close: 3 };

export interface MemoryRelays {
  /** For `relayPool`. It reaches the added relays, and any other URL refuses the connection. */
  WebSocket: WebSocketClass;
  /** Starts a relay, at wss://relay1.example and so on unless given a URL. */
  add(url?: string, faults?: RelayFaults): MemoryRelay;
}

/** A network of relays in memory. Frames travel by microtask, so only a fault needs the clock. */
export function memoryRelays({ clock = systemClock }: { clock?: Clock } = {}): MemoryRelays {
  const listening = new Map<string, ListeningRelay>();

  class MemorySocket implements WebSocketLike {
    readyState = 0;
    readonly #listeners: [type: string, listener: (event: object) => void][] = [];
    readonly #wire: Wire | undefined;

    constructor(url: string) {
      const emit = (type: keyof typeof READY_STATE): void => {
        this.readyState = READY_STATE[type];
        this.#dispatch(type, type === "error" ? { message: "connection refused" } : {});
        if (type === "error") emit("close");
      };
      const deliver = (data: string): void => this.#dispatch("message", { data });
      this.#wire = listening.get(parseRelayUrl(url))?.connect({ emit, deliver });
      if (!this.#wire) queueMicrotask(() => emit("error"));
    }

    #dispatch(type: string, event: object): void {
      for (const [wanted, listener] of this.#listeners) if (wanted === type) listener(event);
    }

    addEventListener(type: string, listener: (event: object) => void): void {
      this.#listeners.push([type, listener]);
    }

    send(text: string): void {
      this.#wire?.send(text);
    }

    close(): void {
      this.#wire?.close();
    }
  }

  return {
    WebSocket: MemorySocket,
    add(url = `wss://relay${listening.size + 1}.example`, faults = {}) {
      const added = memoryRelay(parseRelayUrl(url), faults, clock);
      listening.set(added.relay.url, added);
      return added.relay;
    },
  };
}
