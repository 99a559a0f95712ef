import { DidactylError, messageOf } from "@didactyl/util";
import { followLeader } from "./follower.ts";
import { serveTabs } from "./leader.ts";
import { type Calls, type Hosted, invoke, type Message, type Report, type Snapshot } from "./protocol.ts";

const RETRY_MS = 5000;

/** One agent for all tabs. */
export interface Shared {
  runsHere(): boolean;
  snapshot(): Snapshot;
  /** While no tab runs the agent, a call waits for the one that is starting it. */
  call<Method extends keyof Calls>(method: Method): Calls[Method];
}

/** Runs `host` in this tab once it holds the lock `name`, and until then follows the tab that does. */
export async function shareAcrossTabs(
  name: string,
  host: (report: Report) => Promise<Hosted>,
  report: Report,
): Promise<Shared> {
  const channel = new BroadcastChannel(name);
  const waitingCalls: { go(): void; reject(error: unknown): void }[] = [];
  let hosted: Hosted | undefined;
  let isOpen = false;

  // Only a running agent reports, here or in the leader, so the calls that were waiting for one can go.
  const deliver: Report = (event) => {
    for (const { go } of waitingCalls.splice(0)) go();
    report(event);
  };
  const follower = followLeader(channel, deliver);
  const isReady = (): boolean => Boolean(hosted) || follower.hasLeader();
  const whenReady = <Value>(work: () => Promise<Value>): Promise<Value> =>
    isReady() ? work() : new Promise((resolve, reject) => waitingCalls.push({ go: () => resolve(work()), reject }));

  async function lead(): Promise<never> {
    follower.leaderGone();
    channel.postMessage({ type: "starting" } satisfies Message);
    // Events during the start are buffered: a listener would read a snapshot that does not exist yet.
    const early: Parameters<Report>[] = [];
    let forward: Report = (...event) => void early.push(event);
    // The previous leader's last `state` can arrive after we have the lock. Calls sent to it meanwhile must fail too.
    hosted = await host((event) => forward(event)).finally(follower.leaderGone);
    const toTabs = serveTabs(channel, hosted);
    forward = (event) => {
      toTabs(event);
      deliver(event);
    };
    for (const event of early) forward(...event);
    forward(["change", { what: "history" }]);
    // Never resolves, so the lock is held until the tab closes or crashes.
    return new Promise(() => {});
  }

  function requestLock(): void {
    navigator.locks.request(name, lead).catch((error) => {
      for (const { reject } of waitingCalls.splice(0)) reject(error);
      if (!isOpen) return channel.close();
      report(["warning", { code: "start", message: `The agent could not start in this tab. ${messageOf(error)}` }]);
      setTimeout(requestLock, RETRY_MS);
    });
  }
  requestLock();
  await whenReady(async () => {
    isOpen = true;
  });

  return {
    runsHere: () => Boolean(hosted),
    snapshot() {
      const snapshot = hosted?.snapshot() ?? follower.snapshot();
      if (snapshot) return snapshot;
      throw new DidactylError("not_started", "No tab has started the agent.");
    },
    call: <Method extends keyof Calls>(method: Method) =>
      ((...input: unknown[]) =>
        whenReady(() => (hosted ? invoke(hosted, method, input) : follower.call(method, input)))) as Calls[Method],
  };
}
