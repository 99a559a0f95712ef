import { DAY, messageOf, within } from "@didactyl/util";
import type { Channel } from "../channels/channel.ts";
import type { Admit } from "../intake/admission.ts";
import type { Seen } from "../intake/seen.ts";
import type { Scheduler } from "../runs/scheduler.ts";
import type { Uses } from "../services.ts";
import type { Triggers } from "../triggers/triggers.ts";
import type { Handover } from "./handover.ts";
import type { Presence } from "./presence.ts";

/** How long a start waits to learn who is active from a relay that says nothing. */
const PRESENCE_PATIENCE_MS = 2000;
/** The other runtime may have had firings in hand that began this long before it last showed itself. */
const OVERLAP_MS = 30_000;

interface Parts extends Uses<"clock" | "warn"> {
  presence: Presence;
  handover: Handover;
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
  let hasEnded = false;

  function switchOff(): void {
    triggers.stop();
    for (const channel of isOn ? shared : []) channel.stop?.();
    isOn = false;
  }
  onStop(() => {
    hasEnded = true;
    switchOff();
  });

  await Promise.all(channels.filter(({ local }) => local).map(start));
  const firstCheck = presence.start({
    async onActive(othersUntil) {
      handover.reset(othersUntil !== undefined);
      if (othersUntil) await seen.raiseFloor(Math.floor(othersUntil / 1000) - DAY);
      if (hasEnded) return;
      isOn = true;
      triggers.start(othersUntil && Math.max(othersUntil - OVERLAP_MS, seen.floor() * 1000));
      backlog = Promise.all(
        shared.map((channel) =>
          start(channel).catch((error) => warn("channel", `${channel.name}: ${messageOf(error)}`)),
        ),
      );
    },
    onInactive() {
      switchOff();
      scheduler.interrupt((run) => !handover.isLocal(run));
    },
    // Only once the stored messages are in, so that a /stop among them comes before the run that it stops.
    onConfirmed: () => void backlog.then(scheduler.wake),
  });
  await within(clock, PRESENCE_PATIENCE_MS, firstCheck);
  await backlog;
  scheduler.wake();
}
