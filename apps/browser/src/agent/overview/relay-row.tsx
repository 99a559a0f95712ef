import type { RelayStatus } from "@didactyl/nostr";
import type { ComponentChildren, VNode } from "preact";

const TONES = { connected: "good", connecting: "warn", down: "error" };

export function RelayRow({ relay, children }: { relay: RelayStatus; children?: ComponentChildren }): VNode {
  const { url, state, reason } = relay;
  return (
    <li class="row">
      <span class={`dot ${TONES[state]}`} />
      <div class="grow">
        {url.replace("wss://", "")}
        {state === "down" && <p class="muted small">{reason}</p>}
      </div>
      <span class="muted small">{state}</span>
      {children}
    </li>
  );
}
