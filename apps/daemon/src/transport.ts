import { relayPool } from "@didactyl/agent";
import type { Transport } from "@didactyl/nostr";
import { WebSocket } from "ws";

/** A relay cannot make it buffer or inflate more than 1 MiB. */
export class BoundedWebSocket extends WebSocket {
  constructor(url: string) {
    super(url, { maxPayload: 1024 * 1024, perMessageDeflate: false });
  }
}

export function nodeTransport(relays: string[]): Transport {
  return relayPool(relays, { WebSocket: BoundedWebSocket });
}
