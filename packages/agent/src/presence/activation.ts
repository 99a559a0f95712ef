import type { Outbox } from "@didactyl/nostr";
import { DAY, messageOf, within } from "@didactyl/util";
import type { Channel } from "../channels/channel.ts";
import type { Admit } from "../intake/admission.ts";
import type { Seen } from "../intake/seen.ts";
import type { Scheduler } from "../runs/scheduler.ts";
import type { Uses } from "../services.ts";
import type { History } from "../threads/history.ts";
import type { Triggers } from "../triggers/triggers.ts";
import type { Handover } from "./handover.ts";
import type { Presence } from "./presence.ts";
import type { Standby } from "./standby.ts";

/** How long a start waits to learn who is active from a relay that says nothing. */
const PRESENCE_PATIENCE_MS = 2000;

interface Parts extends Uses<"clock" | "warn"> {
  presence: Presence;
  handover: Handover;
  standby: Standby;
  history: History;
  outbox: Outbox;
  seen: Seen;
  channels: Channel[];
  admit: Admit;
  triggers: Triggers;
  scheduler: Scheduler;
  onStop(cleanup: () => unknown): void;
}

/**
 * Switches the channels and the triggers on whenever this runtime becomes the active one, and off when it stands by.
 * Resolves once messages are being received, or it is clear that they will not be for now.
 */
export async function activate({
  clock,
  warn,
  presence,
  handover,
  standby,
  history,
  outbox,
  seen,
  channels,
  admit,
  triggers,
  scheduler,
  onStop,
}: Parts): Promise<void> {
  const shared = channels.filter(({ local }) => !local);
  const start = async (channel: Channel): Promise<void> => channel.start((messages) => admit(channel, messages));
  let backlog: Promise<unknown> = Promise.resolve();
  let isOn = false;
  let isStandingBy = false;
  let hasEnded = false;

  function switchOff(): void {
    triggers.stop();
    for (const channel of isOn ? shared : []) channel.stop?.();
    isOn = false;
  }
  onStop(() => {
    hasEnded = true;
    standby.stop();
    switchOff();
  });

  await Promise.all(channels.filter(({ local }) => local).map(start));
  const firstCheck = presence.start({
    firedUntil: handover.firedUntil,
    async onActive(other) {
      standby.stop();
      isStandingBy = false;
      handover.reset(other);
      // What the other runtime left unanswered for a day before it was last heard of is not worth a notice.
      const lastHeard = other && Math.min(clock.now(), Math.max(other.at, other.firedUntil));
      if (lastHeard) await seen.raiseFloor(Math.floor(lastHeard / 1000) - DAY).catch(() => {});
      if (hasEnded || isOn || !presence.isActive()) return;
      isOn = true;
      outbox.retry();
      triggers.start(other && Math.max(other.firedUntil, (seen.floor() - DAY) * 1000));
      backlog = Promise.all(
        shared.map((channel) =>
          start(channel).catch((error) => warn("channel", `${channel.name}: ${messageOf(error)}`)),
        ),
      );
      // Only once the stored messages are in, so that a /stop among them comes before the run that it stops.
      void backlog.then(scheduler.wake);
    },
    onStandby() {
      if (isStandingBy || hasEnded) return;
      isStandingBy = true;
      handover.reset({});
      standby.start();
    },
    onInactive() {
      switchOff();
      scheduler.interrupt((run) => !handover.isLocal(run));
      // The next runtime waits a moment before it answers, and so goes on from the whole thread.
      history.saveNow();
    },
  });
  await within(clock, PRESENCE_PATIENCE_MS, firstCheck);
  await backlog;
  scheduler.wake();
}
