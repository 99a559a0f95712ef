import type { AgentStatus } from "@didactyl/agent";

/** Anyone who reaches the port may read it, so it names no key, relay, file or runtime. */
export interface Health {
  ok: boolean;
  role: AgentStatus["role"] | "starting";
  relays: { connected: number; total: number };
  reason?: string;
}

function faultOf(status: AgentStatus | undefined, connected: number): string | undefined {
  if (!status) return "The agent is starting.";
  if (status.role === "viewer") return "A command has the home open, and takes no messages.";
  if (status.storageError) return "Nothing can be stored. The disk may be full.";
  if (connected === 0) return "No relay is connected.";
  if (!status.relays.some(({ state, withholdsDms }) => state === "connected" && !withholdsDms))
    return "No connected relay delivers DMs.";
  if (status.role === "standby" && !status.activeElsewhere) return "No runtime is known to be active.";
  return undefined;
}

/** Standing by for an active runtime is healthy: a restart would change nothing. */
export function healthOf(status: AgentStatus | undefined): Health {
  const relays = status?.relays ?? [];
  const connected = relays.filter(({ state }) => state === "connected").length;
  const reason = faultOf(status, connected);
  return { ok: !reason, role: status?.role ?? "starting", relays: { connected, total: relays.length }, reason };
}
