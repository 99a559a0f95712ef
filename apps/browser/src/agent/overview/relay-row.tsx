import type { RelayStatus } from "@didactyl/nostr";
import type { ComponentChildren, VNode } from "preact";

const TONES = { connected: "good", connecting: "warn", down: "error" };

export function RelayRow({ relay, children }: { relay: RelayStatus; children?: ComponentChildren }): VNode {
  const { url, state, reason, withholdsDms } = relay;
  return (
    <li class="row">
      <span class={`dot ${withholdsDms ? "warn" : TONES[state]}`} />
      <div class="grow">
        {url.replace("wss://", "")}
        {(state === "down" || withholdsDms) && <p class="muted small">{withholdsDms ?? reason}</p>}
      </div>
      <span class="muted small">{withholdsDms ? "withholds DMs" : state}</span>
      {children}
    </li>
  );
}
