import type { Agent, AgentStatus } from "@didactyl/agent";
import { healthOf } from "./health.ts";
import { type Route, sendJson } from "./server.ts";
import { webhookRoute } from "./webhook.ts";

export interface RouteContext {
  /** The embedded relay's NIP-11 document. */
  relayInfo(): unknown;
  /** Undefined until the agent has started. */
  status(): AgentStatus | undefined;
  metrics(): string;
  agent(): Pick<Agent, "fire"> | undefined;
}

/** Everything that the daemon's port answers, besides the relay's WebSocket. */
export function daemonRoutes({ relayInfo, status, metrics, agent }: RouteContext): Route[] {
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
        const health = healthOf(status());
        sendJson(response, health.ok ? 200 : 503, health, { "cache-control": "no-store" });
      },
    },
    {
      method: "GET",
      path: /^\/metrics$/,
      needsToken: true,
      handle(_, response) {
        const text = metrics();
        response.writeHead(200, { "content-type": "text/plain; version=0.0.4; charset=utf-8" }).end(text);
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
