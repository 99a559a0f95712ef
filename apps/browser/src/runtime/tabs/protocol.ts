import type { AgentEvents } from "@didactyl/agent";
import type { Session } from "../../session.ts";
import type { ClickResult, PendingClick } from "../clicks.ts";

type SessionAgent = Session["agent"];
type Getter = "status" | "settings" | "skills" | "firings" | "history";

/** What the synchronous getters give. */
export type Snapshot = { [Name in Getter]: ReturnType<SessionAgent[Name]> } & { clicks: PendingClick[] };

/** What any tab can have done by the one that runs the agent. */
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

/** Hears that the snapshot may have changed, and of the event if there was one. */
export type Report = (event?: AgentEvent) => void;

/** Only this page's own tabs can post these. `leader` names one tenure of the lock. */
export type Message =
  | { type: "hello" }
  | { type: "starting" }
  | { type: "state"; leader: string; snapshot?: Snapshot; event?: AgentEvent }
  | { type: "call"; leader: string; id: string; method: keyof Calls; input: unknown[] }
  | { type: "return"; id: string; value?: unknown; error?: { code: string; message: string } };

export function invoke({ calls }: Hosted, method: keyof Calls, input: unknown[]): Promise<unknown> {
  return Reflect.apply(calls[method], undefined, input);
}
