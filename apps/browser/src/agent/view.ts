import type { AgentStatus } from "@didactyl/agent";
import { useLayoutEffect, useState } from "preact/hooks";
import type { Session } from "../session.ts";

/** What every view is given. */
export interface View {
  session: Session;
  agent: Session["agent"];
  status: AgentStatus;
  /** Signed in with a public key only, so nothing can be decrypted or changed. */
  readOnly: boolean;
}

export function viewOf(session: Session): View {
  const { agent, login } = session;
  return { session, agent, status: agent.status(), readOnly: login.method === "read-only" };
}

const EVENTS = ["message", "outcome", "firing", "notice", "change", "relay"] as const;
/** The views also redraw on a timer, since no event reports an expired question or an emptied outbox. */
const REFRESH_MS = 5000;

/** Draws the component again whenever what the agent shows may have changed. */
export function useView(session: Session): View {
  const { agent } = session;
  const [, redraw] = useState({});
  useLayoutEffect(() => {
    const refresh = (): void => redraw({});
    const timer = setInterval(refresh, REFRESH_MS);
    const ends = [session.onChange(refresh), ...EVENTS.map((name) => agent.on(name, refresh))];
    return () => {
      clearInterval(timer);
      for (const end of ends) end();
    };
  }, [session]);
  return viewOf(session);
}
