import type { Connection } from "@didactyl/agent/remote";
import type { VNode } from "preact";

/** Why the daemon that serves this page gives no views, and what to do about it. */
export function LinkTrouble({ state }: Connection): VNode {
  return state === "refused" ? (
    <span>
      <b>The daemon no longer accepts this login.</b> Run <code>didactyl link</code>, and open the link that it prints.
    </span>
  ) : (
    <span>
      <b>The daemon does not answer.</b> If it has stopped, run <code>didactyl start</code>. This page connects again by
      itself.
    </span>
  );
}
