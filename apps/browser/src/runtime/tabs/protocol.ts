// How the tabs of one browser share one agent.
//
// Every tab asks for the same Web Lock. The tab that gets it is the leader and runs the agent; the others are followers
// and only show it. The browser frees the lock when the leader closes, and the next tab takes over. Tabs talk over a
// BroadcastChannel with the lock's name:
//
// - `starting`: a tab has got the lock. Followers fail the calls that the previous leader left unanswered.
// - `state`: from the leader. It carries the agent's latest event, and a snapshot of its state if that changed.
// - `hello`: from a follower that has no snapshot of this leader's yet. The leader answers with one.
// - `call` and `return`: a follower has the leader run one of the agent's methods. A call is never sent twice.
//
// share.ts picks a tab's role, and leader.ts and follower.ts are the two sides.

import type { AgentEvents } from "@didactyl/agent";
import type { Session } from "../../session.ts";
import type { ClickResult, PendingClick } from "../clicks.ts";

type SessionAgent = Session["agent"];
type Getter = "status" | "settings" | "skills" | "firings" | "history";

/** The agent's state, copied to followers so that `status()` and the other getters can answer without waiting. */
export type Snapshot = { [Name in Getter]: ReturnType<SessionAgent[Name]> } & { clicks: PendingClick[] };

/** The methods that any tab can call. They always run in the leader. */
export interface Calls extends Omit<SessionAgent, Getter | "on"> {
  settleClick(id: string, result: ClickResult): Promise<void>;
  stop(): Promise<void>;
}

export type AgentEvent = { [Name in keyof AgentEvents]: [Name, Parameters<AgentEvents[Name]>[0]] }[keyof AgentEvents];

/** The agent, in the tab that runs it. */
export interface Hosted {
  calls: Calls;
  snapshot(): Snapshot;
}

/** Called whenever the snapshot may have changed, with the agent's event if one was the cause. */
export type Report = (event?: AgentEvent) => void;

/** Only tabs of this origin can post these. `leader` is a random id, new each time that a tab gets the lock. */
export type Message =
  | { type: "hello" }
  | { type: "starting" }
  | { type: "state"; leader: string; snapshot?: Snapshot; event?: AgentEvent }
  | { type: "call"; leader: string; id: string; method: keyof Calls; input: unknown[] }
  | { type: "return"; id: string; value?: unknown; error?: { code: string; message: string } };

export function invoke({ calls }: Hosted, method: keyof Calls, input: unknown[]): Promise<unknown> {
  return Reflect.apply(calls[method], undefined, input);
}
