import { relayPool } from "@didactyl/agent";
import type { Transport } from "@didactyl/nostr";
import type { Signer } from "@didactyl/signer-interface";
import { WebSocket } from "ws";
import { curve } from "./curve.ts";
import { type AddressGuard, addressGuard } from "./net/guard.ts";

/** Limits a relay's messages to 1 MiB, and allows neither compression nor redirects. */
const BOUNDS = { maxPayload: 1024 * 1024, perMessageDeflate: false, followRedirects: false };

export class BoundedWebSocket extends WebSocket {
  constructor(url: string) {
    super(url, BOUNDS);
  }
}

/** A pool of relays. `guard` checks the address of each relay that the owner did not name. */
export function nodeTransport(relays: string[], guard: AddressGuard = addressGuard()): Transport {
  class GuardedWebSocket extends WebSocket {
    constructor(url: string) {
      const options = { ...BOUNDS, lookup: guard(new URL(url)) };
      super(url, options);
    }
  }
  return relayPool(relays, { WebSocket: BoundedWebSocket, GuardedWebSocket });
}

/** An open transport, for a command that talks to relays without running the agent. */
export function connect(relays: string[], signer: Signer): Transport {
  const transport = nodeTransport(relays);
  transport.open({ signer, curve });
  return transport;
}
