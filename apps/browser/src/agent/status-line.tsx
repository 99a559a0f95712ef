import type { VNode } from "preact";
import type { View } from "./view.ts";

export function StatusLine({ session, status: { relays, role, unsent } }: View): VNode {
  const connected = relays.filter(({ state }) => state === "connected").length;
  const listening = role === "active" && relays.some((relay) => relay.state === "connected" && !relay.withholdsDms);
  const doing = listening ? `Listening${session.runsHere() ? "" : " in another tab"}` : "Not listening";
  return (
    <p class="status-line" role="status">
      <span class={`dot ${listening ? "good" : connected ? "warn" : "error"}`} />
      <span>
        {doing} · {connected}/{relays.length} relays{unsent > 0 && connected === 0 && ` · ${unsent} unsent`}
      </span>
    </p>
  );
}
