import type { ComponentChildren, VNode } from "preact";
import type { Session } from "../session.ts";
import { Frame } from "../ui/frame.tsx";
import { StatusLine } from "./status-line.tsx";
import { useView } from "./view.ts";
import { routeOf, useHash, useTitle, ViewLinks, Views, waitingIn } from "./views.tsx";

interface AgentPageProps {
  session: Session;
  /** In place of the status line of an agent in this browser. */
  status?: VNode;
  /** Goes above every view. */
  children?: ComponentChildren;
}

/** The page of a single agent. */
export function AgentPage({ session, status, children }: AgentPageProps): VNode {
  const view = useView(session);
  const route = routeOf(view, useHash());
  useTitle(route.current ?? "Set up", waitingIn(view));
  return (
    <Frame nav={<ViewLinks view={view} {...route} />} status={status ?? <StatusLine {...view} />}>
      {children}
      <Views view={view} current={route.current} />
    </Frame>
  );
}
