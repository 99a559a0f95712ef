import { createAgent, relayPool } from "@didactyl/agent";
import { nostrTools } from "@didactyl/tools-nostr";
import type { Login, Session } from "../session.ts";

export interface Start {
  relays: string[];
  lookupRelays: string[];
  newKey?: boolean;
}

/** Starts the agent of a login. */
export async function openSession(login: Login, start: Start): Promise<Session> {
  const agent = createAgent({
    signer: login.signer,
    storage: login.storage,
    transport: relayPool(start.relays, { WebSocket }),
    lookupRelays: start.lookupRelays,
    newKey: start.newKey,
    tools: [nostrTools()],
    announce: true,
    runtimeName: "page",
    role: login.method === "read-only" ? "viewer" : "shared",
  });
  await agent.start();
  return {
    login,
    agent,
    runsHere: () => true,
    limitations: [],
    clickRequests: () => [],
    enableNotifications: async () => "This page does not notify.",
    onChange: () => () => {},
  };
}
