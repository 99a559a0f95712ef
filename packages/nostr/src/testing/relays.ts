import { type Clock, systemClock, type WebSocketClass } from "@didactyl/util";
import { parseRelayUrl } from "../address.ts";

import { createMemoryRelay, type ListeningRelay, type MemoryRelay } from "./relay.ts";
import type { RelayFaults } from "./session.ts";
import { SocketInMemory } from "./socket.ts";

export interface MemoryRelays {
  /** For `relayPool`, or another library's pool. It reaches the added relays, and any other URL refuses the connection. */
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

  class MemorySocket extends SocketInMemory {
    readonly url: string;

    constructor(url: string) {
      super(listening.get(parseRelayUrl(url)));
      this.url = url;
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
