import { createListeners, systemClock, within } from "@didactyl/util";
import { clearNextFiring, storeNextFiring } from "../offline/reminders.ts";
import type { ClickRequest, Login, Session } from "../session.ts";
import type { ClickResult, PendingClick } from "./clicks.ts";
import { openFolder } from "./folder.ts";
import { perform } from "./gestures.ts";
import type { StartOptions } from "./host.ts";
import { limitationsOf } from "./limitations.ts";
import type { Report } from "./tabs/protocol.ts";
import { shareAcrossTabs } from "./tabs/share.ts";

/** How long signing out waits for the agent to tell the relays that it has stopped. */
const STOP_TIMEOUT_MS = 5000;

/** Gives the agent of a login: started in this tab, or shown from the tab that already runs it. */
export async function openSession(login: Login, start: StartOptions): Promise<Session> {
  const sessionChanged = createListeners();
  const agentEvents = createListeners<Parameters<Report>>();
  const listen = (name: string, listener: (detail: never) => void): (() => void) =>
    agentEvents.add((event) => event?.[0] === name && listener(event[1] as never));

  const folder = await openFolder(sessionChanged.emit);
  const { runsHere, snapshot, call } = await shareAcrossTabs(
    `didactyl/v1/${login.pubkey}`,
    // A tab that only shows the agent never loads it.
    async (toTabs) => (await import("./host.ts")).hostAgent(login, start, folder, toTabs),
    agentEvents.emit,
  );

  const sessionState = (): string => String([runsHere(), snapshot().clicks.map(({ id }) => id)]);
  let before = sessionState();
  agentEvents.add(() => {
    if (sessionState() === before) return;
    before = sessionState();
    sessionChanged.emit();
  });

  function remind(): void {
    if (runsHere()) storeNextFiring(snapshot());
  }
  const reminding = ["change", "firing"].map((name) => listen(name, remind));
  remind();

  function clickRequest({ id, label, gesture }: PendingClick): ClickRequest {
    // If the tab that asked has closed, no call is waiting for the result.
    const settle = (result: ClickResult): void => void call("settleClick")(id, result).catch(() => {});
    return {
      id,
      label,
      accept: () => void perform(gesture, folder).then(settle),
      decline: () => settle({ error: "The user declined." }),
    };
  }

  async function signOut(): Promise<void> {
    for (const stop of reminding) stop();
    await Promise.allSettled([within(systemClock, STOP_TIMEOUT_MS, call("stop")()), clearNextFiring()]);
    await login.signOut();
  }

  return {
    runsHere,
    folder,
    login: { method: login.method, pubkey: login.pubkey, signOut },
    limitations: limitationsOf(login),
    clickRequests: () => snapshot().clicks.map(clickRequest),
    onChange: sessionChanged.add,
    agent: {
      on: listen,
      ask: call("ask"),
      call: call("call"),
      command: call("command"),
      preview: call("preview"),
      tools: call("tools"),
      takeOver: call("takeOver"),
      handBack: call("handBack"),
      tryModel: call("tryModel"),
      listModels: call("listModels"),
      configure: call("configure"),
      status: () => snapshot().status,
      settings: () => snapshot().settings,
      skills: () => snapshot().skills,
      firings: () => snapshot().firings,
      history: () => snapshot().history,
    },
  };
}
