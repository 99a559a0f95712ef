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
  const held: { go(): void; reject(error: unknown): void }[] = [];
  let hosted: Hosted | undefined;
  let isOpen = false;
  const isReady = (): boolean => Boolean(hosted) || follower.hasLeader();
  const whenReady = <Value>(work: () => Promise<Value>): Promise<Value> =>
    isReady() ? work() : new Promise((resolve, reject) => held.push({ go: () => resolve(work()), reject }));

  const heard: Report = (event) => {
    if (isReady()) for (const { go } of held.splice(0)) go();
    report(event);
  };
  const follower = followLeader(channel, heard);

  async function lead(): Promise<never> {
    follower.leaderGone();
    channel.postMessage({ type: "starting" } satisfies Message);
    // Events of the start are held back until the getters can bear them out.
    const early: Parameters<Report>[] = [];
    let tell: Report = (...event) => void early.push(event);
    // The last leader's final messages may arrive after the lock does, and draw calls to it.
    hosted = await host((event) => tell(event)).finally(follower.leaderGone);
    const toTabs = serveTabs(channel, hosted);
    tell = (event) => {
      toTabs(event);
      heard(event);
    };
    for (const event of early) tell(...event);
    tell(["change", { what: "history" }]);
    // The browser frees the lock when the tab goes, however it goes.
    return new Promise(() => {});
  }

  function contend(): void {
    navigator.locks.request(name, lead).catch((error) => {
      for (const { reject } of held.splice(0)) reject(error);
      if (!isOpen) return channel.close();
      report(["warning", { code: "start", message: `The agent could not start in this tab. ${messageOf(error)}` }]);
      setTimeout(contend, RETRY_MS);
    });
  }
  contend();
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
