import { connectAgent, type Port, type RemoteAgent } from "@didactyl/agent/remote";
import type { Login, Session } from "../session.ts";

/** An agent that runs outside this browser. The views may read `session` once `remote.hasState()`. */
export interface Control {
  remote: RemoteAgent;
  session: Session;
  /** Ends the connection. */
  close(): void;
}

/**
 * Connects, and keeps trying. While the page is hidden, it lets an agent on Nostr fall silent. A link costs no relay
 * write, so there the tab's title goes on counting the open questions.
 */
export function openControl(login: Login, port: Port, by: "link" | "nostr"): Control {
  const remote = connectAgent(port, { isWatching: () => by === "link" || !document.hidden });
  // `connection()` says why.
  remote.start().catch(() => {});
  const wake = (): void => remote.refresh();
  document.addEventListener("visibilitychange", wake);
  return {
    remote,
    close() {
      document.removeEventListener("visibilitychange", wake);
      void remote.stop();
    },
    session: {
      login,
      agent: remote,
      remote: { by },
      runsHere: () => false,
      limitations: [],
      clickRequests: () => [],
      onChange: remote.onChange,
    },
  };
}
