import type { VNode } from "preact";
import type { Session } from "../session.ts";
import { Frame } from "../ui/frame.tsx";

export function AgentPage({ session }: { session: Session }): VNode {
  return <Frame>{session.agent.status().npub}</Frame>;
}
