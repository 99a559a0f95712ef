// One server for each of the admin's keys that has written, since each update is encrypted to one key.
import type { Network } from "@didactyl/nostr";
import type { NostrEvent } from "@didactyl/signer-interface";
import { createListeners } from "@didactyl/util";
import type { Agent } from "../agent.ts";
import { nostrLink } from "./nostr-port.ts";
import type { Port } from "./port.ts";
import { serveAgent } from "./serve.ts";

export interface NostrServers {
  /** Takes an admin's event. A repeat only shows that this relay reaches that admin. */
  hear(event: NostrEvent, relay: string, isRepeat: boolean): Promise<void>;
  stop(): void;
}

/** `mayControl` is asked before each update too, so none goes to a former admin or comes from a standby. */
export function nostrServers(
  agent: Agent,
  network: Network,
  mayControl: (pubkey: string) => boolean,
  secrets?: string[],
): NostrServers {
  const { signer, transport, clock } = network;
  const servers = new Map<string, NostrServers>();

  function serve(peer: string): NostrServers {
    const link = nostrLink({ signer, transport, peer, clock });
    const heard = createListeners<[string]>();
    /** Replies go only where requests have come from, which spares the other relays' limits. */
    const relays = new Set<string>();
    const port: Port = {
      timing: link.timing,
      listen: ({ onMessage }) => heard.add(onMessage),
      async send(text) {
        const inUse = transport.status().flatMap(({ url }) => (relays.has(url) ? url : []));
        if (mayControl(peer)) await link.send(text, inUse);
      },
    };
    return {
      stop: serveAgent(agent, port, { clock, secrets }),
      async hear(event, relay, isRepeat) {
        relays.add(relay);
        const text = isRepeat ? undefined : await link.receive(event);
        if (text) heard.emit(text);
      },
    };
  }

  return {
    hear(event, ...rest) {
      const server = servers.get(event.pubkey) ?? serve(event.pubkey);
      servers.set(event.pubkey, server);
      return server.hear(event, ...rest);
    },
    stop() {
      for (const { stop } of servers.values()) stop();
    },
  };
}
