import type { VNode } from "preact";
import { type Activity, activityOf } from "../remote/activity.tsx";
import { Button } from "../ui/button.tsx";
import type { Chats } from "./chats.ts";
import type { Controls } from "./controls.ts";

export const [ALL, MANAGE] = ["all", "manage"];
/** An agent that wrote this lately is there, even if it does not answer remote control. */
const RECENT_MS = 10 * 60_000;

export interface Tab {
  /** An agent's key, `ALL` or `MANAGE`. */
  id: string;
  name: string;
  activity?: Activity;
}

export function tabsOf(chats: Chats, controls: Controls): Tab[] {
  const recent = chats
    .entries()
    .flatMap((each) => ("from" in each && each.at > Date.now() - RECENT_MS ? each.from : []));
  const agents = chats.agents().map(({ pubkey: id, name }): Tab => {
    const remote = controls.of(id)?.remote;
    const isByDm = !remote || (!remote.hasState() && recent.includes(id));
    return { id, name, activity: isByDm ? { label: "DMs only", tone: "" } : activityOf(remote) };
  });
  return [...agents, ...(agents.length > 1 ? [{ id: ALL, name: "All agents" }] : []), { id: MANAGE, name: "Manage" }];
}

export function AgentTabs({ tabs, open, choose }: { tabs: Tab[]; open: string; choose(id: string): void }): VNode {
  return (
    <nav class="agent-tabs" aria-label="Agents">
      {tabs.map(({ id, name, activity }) => (
        <Button key={id} kind="quiet" aria-current={id === open && "page"} onClick={() => choose(id)}>
          {name}
          {activity && (
            <span class="activity">
              <span class={`dot ${activity.tone}`} /> {activity.label}
            </span>
          )}
        </Button>
      ))}
    </nav>
  );
}
