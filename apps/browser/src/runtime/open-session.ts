import { systemClock, within } from "@didactyl/util";
import { enableNotifications, forgetDue, noteDue } from "../offline/reminders.ts";
import type { ClickRequest, Login, Session } from "../session.ts";
import type { ClickResult, WantedClick } from "./clicks.ts";
import { openFolder } from "./folder.ts";
import { perform } from "./gestures.ts";
import type { Start } from "./host.ts";
import { limitationsOf } from "./limitations.ts";
import type { Report } from "./tabs/protocol.ts";
import { shareAcrossTabs } from "./tabs/share.ts";

export type { Start };

/** How long signing out waits for the agent to tell the relays that it has stopped. */
const STOP_PATIENCE_MS = 5000;
const SESSION_CHANGE = "session";

/** Gives the agent of a login: started in this tab, or shown from the tab that already runs it. */
export async function openSession(login: Login, start: Start): Promise<Session> {
  const events = new EventTarget();
  const emit = (name: string, detail?: unknown): void => void events.dispatchEvent(new CustomEvent(name, { detail }));
  function listen(name: string, listener: (detail: never) => void): () => void {
    const hear = (event: Event): void => listener((event as CustomEvent<never>).detail);
    events.addEventListener(name, hear);
    return () => events.removeEventListener(name, hear);
  }

  let report: Report = () => {};
  const folder = await openFolder(() => emit(SESSION_CHANGE));
  const { runsHere, snapshot, call } = await shareAcrossTabs(
    `didactyl/v1/${login.pubkey}`,
    // A tab that only shows the agent never loads it.
    async (toTabs) => (await import("./host.ts")).hostAgent(login, start, folder, toTabs),
    (event) => report(event),
  );

  const standing = (): string => String([runsHere(), snapshot().clicks.map(({ id }) => id)]);
  let before = standing();
  report = (event) => {
    if (standing() !== before) {
      before = standing();
      emit(SESSION_CHANGE);
    }
    if (event) emit(...(event as [string, unknown]));
  };

  function remind(): void {
    if (runsHere()) noteDue(snapshot());
  }
  const reminding = ["change", "firing"].map((name) => listen(name, remind));
  remind();

  function clickRequest({ id, label, gesture }: WantedClick): ClickRequest {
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
    await Promise.allSettled([within(systemClock, STOP_PATIENCE_MS, call("stop")()), forgetDue()]);
    await login.signOut();
  }

  return {
    runsHere,
    folder,
    enableNotifications,
    login: { method: login.method, pubkey: login.pubkey, signOut },
    limitations: limitationsOf(login),
    clickRequests: () => snapshot().clicks.map(clickRequest),
    onChange: (listener) => listen(SESSION_CHANGE, listener),
    agent: {
      on: listen,
      ask: call("ask"),
      call: call("call"),
      command: call("command"),
      preview: call("preview"),
      tools: call("tools"),
      takeOver: call("takeOver"),
      configure: call("configure"),
      status: () => snapshot().status,
      settings: () => snapshot().settings,
      skills: () => snapshot().skills,
      firings: () => snapshot().firings,
      history: () => snapshot().history,
    },
  };
}
