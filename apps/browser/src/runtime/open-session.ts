import { createListeners, systemClock, within } from "@didactyl/util";
import { clearNextFiring, storeNextFiring } from "../offline/reminders.ts";
import type { ClickRequest, Login, Session } from "../session.ts";
import type { ClickResult, PendingClick } from "./clicks.ts";
import { openFolder } from "./folder.ts";
import { perform } from "./gestures.ts";
import type { StartOptions } from "./host.ts";
import { limitationsOf } from "./limitations.ts";
import { shareAcrossTabs } from "./tabs/share.ts";

/** How long signing out waits for the agent to tell the relays that it has stopped. */
const STOP_TIMEOUT_MS = 5000;

/** Gives the agent of a login: started in this tab, or shown from the tab that already runs it. */
export async function openSession(login: Login, start: StartOptions): Promise<Session> {
  const changed = createListeners();
  const folder = await openFolder(changed.emit);
  const { agent, runsHere, failure } = await shareAcrossTabs(`didactyl/v1/${login.pubkey}`, {
    // A tab that only shows the agent never loads it.
    host: async () => (await import("./host.ts")).hostAgent(login, start, folder, changed.emit),
    onChange: changed.emit,
  });

  function remind(): void {
    if (runsHere()) storeNextFiring(agent);
  }
  const reminding = [agent.on("change", remind), agent.on("firing", remind), changed.add(remind)];
  remind();

  function clickRequest({ id, label, gesture }: PendingClick): ClickRequest {
    // If the tab that asked has closed, no call is waiting for the result.
    const settle = (result: ClickResult): void => void agent.settleClick(id, result).catch(() => {});
    return {
      id,
      label,
      accept: () => void perform(gesture, folder).then(settle),
      decline: () => settle({ error: "The user declined." }),
    };
  }

  async function signOut(): Promise<void> {
    for (const stop of reminding) stop();
    await Promise.allSettled([within(systemClock, STOP_TIMEOUT_MS, agent.stop()), clearNextFiring()]);
    await login.signOut();
  }

  return {
    agent,
    runsHere,
    folder,
    login: { method: login.method, pubkey: login.pubkey, signOut },
    get limitations() {
      return limitationsOf(login).concat(failure() ?? []);
    },
    clickRequests: () => agent.clicks().map(clickRequest),
    onChange: changed.add,
  };
}
