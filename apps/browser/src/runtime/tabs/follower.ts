import { DidactylError } from "@didactyl/util";
import type { Calls, Message, Report, Snapshot } from "./protocol.ts";

/** The agent as seen from a tab that does not run it. */
export interface Follower {
  /** The last one heard, which outlasts its leader. */
  snapshot(): Snapshot | undefined;
  hasLeader(): boolean;
  call(method: keyof Calls, input: unknown[]): Promise<unknown>;
  /** Fails the calls that the last leader left open. They are never sent again, since it may have acted on them. */
  leaderGone(): void;
}

export function followLeader(channel: BroadcastChannel, report: Report): Follower {
  const post = (message: Message): void => channel.postMessage(message);
  const open = new Map<string, { resolve(value: unknown): void; reject(error: unknown): void }>();
  let leader: string | undefined;
  let snapshot: Snapshot | undefined;

  function leaderGone(): void {
    leader = undefined;
    const message =
      "The tab that ran the agent closed before it answered. What it had begun carries on, so check before you try again.";
    for (const { reject } of open.values()) reject(new DidactylError("tab_closed", message));
    open.clear();
  }

  channel.onmessage = ({ data }: MessageEvent<Message>) => {
    if (data.type === "starting") leaderGone();
    if (data.type === "return") {
      const { id, value, error } = data;
      if (error) open.get(id)?.reject(new DidactylError(error.code, error.message));
      else open.get(id)?.resolve(value);
      open.delete(id);
    }
    if (data.type !== "state") return;
    if (data.leader !== leader) {
      leaderGone();
      if (!data.snapshot) return post({ type: "hello" });
    }
    snapshot = data.snapshot ?? snapshot;
    const isNew = leader === undefined;
    leader = data.leader;
    // Whatever happened between two leaders shows only in the snapshot.
    if (isNew) report(["change", { what: "history" }]);
    report(data.event);
  };
  post({ type: "hello" });

  return {
    leaderGone,
    snapshot: () => snapshot,
    hasLeader: () => leader !== undefined,
    call: (method, input) =>
      new Promise((resolve, reject) => {
        const id = crypto.randomUUID();
        post({ type: "call", leader: leader ?? "", id, method, input });
        open.set(id, { resolve, reject });
      }),
  };
}
