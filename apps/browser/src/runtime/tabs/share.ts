// How the tabs of one browser share one agent.
//
// Every tab asks for the same Web Lock. The tab that gets it is the leader and runs the agent. The others are followers,
// and control it through `@didactyl/agent/remote` on a BroadcastChannel with the lock's name. The browser frees the lock
// when the leader closes, and the next tab takes over. A tab that is alone loads none of that protocol.
import { type Clock, messageOf } from "@didactyl/util";
import { type PageAgent, replaceable } from "../replaceable.ts";

const RETRY_MS = 5000;

/** What a leader tells the other tabs: that it has got the lock, and that it now answers. */
export type Announcement = { leader: "starting" | "serving" };

export interface Shared {
  agent: PageAgent;
  runsHere(): boolean;
  /** Why this tab could not start the agent when its turn came. It tries again. */
  failure(): string | undefined;
}

export interface Hosting {
  /** Starts the agent in this tab. */
  host(): Promise<{ agent: PageAgent; clock: Clock }>;
  /** Hears of a change that no event of the agent's reports. */
  onChange(): void;
}

export async function shareAcrossTabs(name: string, { host, onChange }: Hosting): Promise<Shared> {
  const channel = new BroadcastChannel(name);
  const announce = (leader: Announcement["leader"]): void => channel.postMessage({ leader } satisfies Announcement);
  let hasHadLock = false;
  let runsHere = false;
  let failure: string | undefined;
  const shared = (agent: PageAgent): Shared => ({ agent, runsHere: () => runsHere, failure: () => failure });

  async function lead(): Promise<PageAgent> {
    hasHadLock = true;
    announce("starting");
    const asked = new Promise<void>((resolve) => {
      channel.onmessage = ({ data }) => typeof data === "string" && resolve();
    });
    const { agent, clock } = await host();
    void asked.then(async () => {
      (await import("./leader.ts")).serveTabs(agent, channel, clock);
      announce("serving");
    });
    [runsHere, failure] = [true, undefined];
    return agent;
  }

  /** Holds the lock from when `work` begins until this tab closes, unless that rejects. */
  function withLock<Value>(options: LockOptions, work: () => Promise<Value>): Promise<Value | undefined> {
    return new Promise((resolve, reject) =>
      navigator.locks
        .request(name, options, async (lock) => {
          resolve(lock ? await work() : undefined);
          if (lock) await new Promise(() => {});
        })
        .catch(reject),
    );
  }

  const alone = await withLock({ ifAvailable: true }, lead);
  if (alone) return shared(alone);

  const follower = (await import("./follower.ts")).followLeader(channel, onChange);
  const { agent, replace } = replaceable(follower.agent);
  const givingUp = new AbortController();
  async function takeTurn(): Promise<void> {
    await withLock({ signal: givingUp.signal }, () => replace(lead()));
    await follower.leave();
    onChange();
  }
  function tryAgain(error: unknown): void {
    failure = `The agent could not start in this tab. ${messageOf(error)}`;
    onChange();
    setTimeout(() => takeTurn().catch(tryAgain), RETRY_MS);
  }

  const turn = takeTurn();
  try {
    await Promise.race([turn, follower.connected.catch((error) => (hasHadLock ? turn : Promise.reject(error)))]);
  } catch (error) {
    givingUp.abort();
    await follower.leave();
    throw error;
  }
  turn.catch(tryAgain);
  return shared(agent);
}
