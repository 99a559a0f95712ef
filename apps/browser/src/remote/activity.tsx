import type { RemoteAgent } from "@didactyl/agent/remote";
import type { VNode } from "preact";

export interface Activity {
  label: string;
  /** The colour of its dot. */
  tone: "good" | "warn" | "error" | "";
}

/** What an agent is doing, in a word or two. */
export function activityOf(remote: RemoteAgent): Activity {
  const { state } = remote.connection();
  if (state === "connecting") return { label: "Connecting", tone: "" };
  if (state !== "connected") return { label: state === "refused" ? "Login revoked" : "Unreachable", tone: "error" };
  const { approvals, runs, role, storageError } = remote.status();
  if (storageError) return { label: "Cannot save", tone: "error" };
  if (approvals.length > 0) return { label: "Needs approval", tone: "warn" };
  if (runs === 0 && role !== "active") return { label: "Standing by", tone: "" };
  return { label: runs > 0 ? "Working" : "Idle", tone: "good" };
}

export function RemoteStatus({ remote }: { remote: RemoteAgent }): VNode {
  const { label, tone } = activityOf(remote);
  const relays = remote.connection().state === "connected" ? remote.status().relays : undefined;
  const connected = relays?.filter(({ state }) => state === "connected").length;
  return (
    <p class="status-line" role="status">
      <span class={`dot ${tone === "good" && !connected ? "warn" : tone}`} />
      <span>
        {label}
        {relays && ` · ${connected}/${relays.length} relays`}
      </span>
    </p>
  );
}
