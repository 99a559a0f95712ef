import { DAY, within } from "@didactyl/util";
import type { AgentOptions } from "../agent.ts";
import type { Listener } from "../intake/listener.ts";
import type { Journal } from "../journal/journal.ts";
import type { Run } from "../journal/run.ts";
import type { Scheduler } from "../run/scheduler.ts";
import type { State } from "../state.ts";
import type { Triggers } from "../triggers/triggers.ts";
import { createHandover, type Handover } from "./handover.ts";
import { openPresence, type Presence } from "./presence.ts";

/** How long a start waits for a relay that says nothing: for who is active, and then for the DMs. */
const PRESENCE_PATIENCE_MS = 2000;
const INBOX_PATIENCE_MS = 1000;
/** The other runtime may have had firings in hand that began this long before it last showed itself. */
const OVERLAP_MS = 30_000;

/** Switches the listening and the triggers on and off as this runtime becomes active or stands by. */
export interface Duty {
  presence: Presence;
  handover: Handover;
  isOurs(run: Run): boolean;
  beforeEffect(run: Run, signal: AbortSignal): Promise<void>;
  /** Resolves once messages are being received, or it is clear that they will not be for now. */
  start(): Promise<void>;
  /** Nothing is switched on after this. */
  end(): void;
}

export async function openDuty(
  state: State,
  journal: Journal,
  options: AgentOptions,
  workers: () => { listener: Listener; triggers: Triggers; runner: Scheduler },
): Promise<Duty> {
  const { base, records, seen } = state;
  const handover = createHandover(base, records, journal, seen, options.role !== "sole" && Boolean(base.signer.nip44));
  const inherited = new WeakSet(journal.runs());
  /** No other runtime hears of a message that came through the API. */
  const isLocal = ({ asker }: Run): boolean => asker?.via === "api";
  let listening = Promise.resolve();
  let ended = false;

  const presence = await openPresence(base, state, options, {
    async onActive(othersUntil) {
      handover.enter(othersUntil !== undefined);
      if (othersUntil) await seen.raiseFloor(Math.floor(othersUntil / 1000) - DAY);
      if (ended) return;
      const { listener, triggers } = workers();
      triggers.start(othersUntil && Math.max(othersUntil - OVERLAP_MS, seen.floor() * 1000));
      listening = listener.start(INBOX_PATIENCE_MS);
    },
    onInactive() {
      const { listener, triggers, runner } = workers();
      listener.stop();
      triggers.stop();
      runner.interrupt((run) => !isLocal(run));
    },
    // Only once the backlog is in, so that a /stop in it comes before the run that it stops.
    onHold: () => void listening.then(workers().runner.wake),
  });

  return {
    presence,
    handover,
    isOurs: (run) =>
      presence.holds() || (isLocal(run) && (presence.standing().role !== "viewer" || !inherited.has(run))),
    async beforeEffect(run, signal) {
      if (isLocal(run)) return;
      await presence.held(signal);
      await handover.begin(run);
    },
    async start() {
      state.onConnect(presence.hurry);
      await within(base.clock, PRESENCE_PATIENCE_MS, presence.check());
      await listening;
      workers().runner.wake();
    },
    end() {
      ended = true;
    },
  };
}
