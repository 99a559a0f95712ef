// How a tool acts in the admin's own name. Its `effect` returns a proposal, which makes the gate show the event and ask.
// Its `run` then hands over its call, and the event that the admin approved is signed. No other event can be.
import type { NostrEvent } from "@didactyl/signer-interface";
import type { Body } from "./store/store.ts";
import type { Report } from "./transport.ts";

/** An action for the gate. */
export interface Proposal {
  effect: "send";
  confirm: string;
  detail: string;
  prepared: unknown;
  mayGoStale?: boolean;
}

/** The part of a tool's `call` that signing needs. */
export interface ApprovedCall {
  approved?: unknown;
  signal: AbortSignal;
  once<Value>(name: string, produce: () => Value | Promise<Value>): Promise<Value>;
}

/** A post that is signed, and waits for its date. */
export interface ScheduledPost {
  id: string;
  /** Its date in words, in the agent's time zone. */
  at: string;
  event: NostrEvent;
}

/** An event that the outbox has. `relays` are the admin's write relays, and empty if they name none. */
export interface Sent extends Report {
  event: NostrEvent;
  relays: string[];
}

/** Signs with the admin's own signer, `admin.bunker`. */
export interface AsAdmin {
  /** The admin's key. Without a signer this throws how to set one up, as do the methods that propose and sign. */
  pubkey(): string;
  /** With `at`, a time as people write it, the event is dated then and `publish` schedules it. */
  propose(event: Body & { kind: number }, at?: string): Promise<Proposal>;
  /**
   * Proposes an edit of the follow list in force, or gives undefined if `change` does. Rejects if a silent relay may hold
   * a newer list.
   */
  proposeFollows(change: (current: Body) => Body | undefined): Promise<Proposal | undefined>;
  /** Signs the approved event, for a tool that delivers it by itself. After a crash it gives the same one. */
  sign(call: ApprovedCall): Promise<NostrEvent>;
  /** Signs the approved event, and sends it to the admin's relays or schedules it. */
  publish(call: ApprovedCall): Promise<{ sent: Sent } | { scheduled: ScheduledPost }>;
  /** The next one first. */
  scheduled(): Promise<ScheduledPost[]>;
  /** Rejects if no post with this id is waiting. */
  cancel(id: string): Promise<ScheduledPost>;
}
