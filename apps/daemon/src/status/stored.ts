import type { Agent } from "@didactyl/agent";
import { relayPool } from "@didactyl/nostr";
import { loadConfig } from "../config/load.ts";
import type { Home } from "../home/home.ts";
import { openHomeStorage } from "../home/storage.ts";
import { openIdentity, requireAgent } from "../signer.ts";
import { commandLine } from "../terminal/text.ts";
import { BoundedWebSocket } from "../transport.ts";
import { observe } from "./observer.ts";

function neverConnect(): never {
  throw new Error("not contacted");
}

/** Reads an agent's state from its home. Its relays are not contacted, but a bunker is, to decrypt. */
export async function readStored<Value>(home: Home, read: (agent: Agent) => Value): Promise<Value> {
  const loaded = loadConfig(home);
  requireAgent(home, loaded.config, `make one with: ${commandLine("init", home)}`);
  const { signer, npub, close } = await openIdentity(loaded.config.signer.bunker, home, { info() {}, warn() {} });
  const storage = openHomeStorage(home, npub);
  try {
    const WebSocket = new Proxy(BoundedWebSocket, { construct: neverConnect });
    const transport = relayPool(loaded.config.relays, { WebSocket });
    return await observe({ loaded, signer, storage, transport }, read);
  } finally {
    storage.close();
    close();
  }
}
