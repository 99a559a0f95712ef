import type { Agent, AgentStatus } from "@didactyl/agent";
import { type Route, sendJson } from "./server.ts";
import { webhookRoute } from "./webhook.ts";

export interface RouteContext {
  /** The embedded relay's NIP-11 document. */
  relayInfo(): unknown;
  /** Undefined until the agent has started. */
  status(): AgentStatus | undefined;
  agent(): Pick<Agent, "fire"> | undefined;
}

/** Everything that the daemon's port answers, besides the relay's WebSocket. */
export function daemonRoutes({ relayInfo, status, agent }: RouteContext): Route[] {
  const nip11 = "application/nostr+json";
  return [
    {
      method: "GET",
      path: /^\/$/,
      accepts: nip11,
      handle: (_, response) =>
        sendJson(response, 200, relayInfo(), {
          "content-type": nip11,
          "access-control-allow-origin": "*",
          "access-control-allow-headers": "*",
          "access-control-allow-methods": "GET",
        }),
    },
    {
      method: "GET",
      path: /^\/health$/,
      handle(_, response) {
        const ok = status()?.relays.some(({ state }) => state === "connected") ?? false;
        sendJson(response, ok ? 200 : 503, { ok });
      },
    },
    {
      method: "GET",
      path: /^\/api\/status$/,
      needsToken: true,
      handle(_, response) {
        const current = status();
        sendJson(response, current ? 200 : 503, current ?? { error: "The agent is not running yet." });
      },
    },
    webhookRoute(agent),
  ];
}
