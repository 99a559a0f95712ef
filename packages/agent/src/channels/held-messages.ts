// Holds back DMs whose dates suggest that our own clock is wrong, as it is just after a boot.
//
// To refuse such a message at once could lose it: the notice would carry our wrong date, and relays would not take it.
// A held message has no row, so after a restart it is read again.
import { type DirectMessage, MAX_CLOCK_SKEW, type Network } from "@didactyl/nostr";
import { DAY, elapsed, MINUTE, messageOf, seconds, timerSlot } from "@didactyl/util";
import type { Seen } from "../intake/seen.ts";
import { doRelaysRefuseOurDate } from "./clock-probe.ts";

/** How long the clock is given to be set. After that the message is refused, unless the relays refuse our date too. */
const HOLD_MS = 3 * 60_000;
const CHECK_MS = 1000;
const RETRY_MS = 5000;
/** Past this, the oldest are left on the relays until the next start. */
const MAX_HELD = 2000;
/** If even the newest stored message is older than this, a wrong clock is as likely as a long stop. */
const LONG_STOP_SECONDS = 7 * DAY;

export interface HeldMessages {
  /** Passes messages on, except those that it holds. They follow once their date fits, or their time is up. */
  pass(dms: DirectMessage[]): Promise<void>;
  isEmpty(): boolean;
  stop(): void;
}

export function createHeldMessages(
  network: Network,
  seen: Seen,
  take: (dms: DirectMessage[]) => Promise<void>,
): HeldMessages {
  const { clock, warn } = network;
  /** By carrier. `until` is by `elapsed`. */
  const held = new Map<string, { dm: DirectMessage; until: number }>();
  const timer = timerSlot(clock);
  let stopped = false;
  /** When the clock is set back, our start seems to move back from this. */
  let latestStart = seen.startedAt();
  let probe: { at: number; isRefused: Promise<boolean> } | undefined;

  function isOurDateRefused(): Promise<boolean> {
    if (!probe || elapsed(clock) - probe.at >= HOLD_MS)
      probe = { at: elapsed(clock), isRefused: doRelaysRefuseOurDate(network) };
    return probe.isRefused;
  }

  const ageOf = ({ createdAt }: DirectMessage): number => seconds(clock) - createdAt;
  const isAhead = (dm: DirectMessage): boolean => ageOf(dm) < -MAX_CLOCK_SKEW;
  /** Leaves out those that the channel ignores. It reads them again if the floor turns out to be wrong. */
  const isStale = (dm: DirectMessage): boolean =>
    ageOf(dm) > DAY && !seen.isForgotten(dm.createdAt) && (dm.live || dm.createdAt >= seen.since());

  async function toHold(dms: DirectMessage[]): Promise<DirectMessage[]> {
    // Whoever writes just now from a fast phone is there to be told, unless our own clock is in doubt.
    const isInDoubt = seen.mayClockBeBehind() || seen.startedAt() < latestStart - MINUTE;
    latestStart = Math.max(latestStart, seen.startedAt());
    const ahead = dms.filter((dm) => isAhead(dm) && (!dm.live || isInDoubt || held.size > 0));
    const stale = dms.filter(isStale);
    const isOdd = stale.some(({ live }) => live) || dms.every((dm) => ageOf(dm) > LONG_STOP_SECONDS);
    return stale.length > 0 && (isOdd || (await isOurDateRefused())) ? [...ahead, ...stale] : ahead;
  }

  async function release(): Promise<void> {
    let waitMs = CHECK_MS;
    try {
      const due: DirectMessage[] = [];
      for (const entry of [...held.values()]) {
        const { dm, until } = entry;
        if (!isAhead(dm) && ageOf(dm) <= DAY) due.push(dm);
        else if (elapsed(clock) < until) continue;
        else if ((isAhead(dm) && seen.mayClockBeBehind()) || (await isOurDateRefused()))
          entry.until = elapsed(clock) + HOLD_MS;
        else due.push(dm);
      }
      if (stopped) return;
      // After the wait they count as stored ones, except that those would be ignored if dated before the floor.
      const dms = due.map((dm) => ({ ...dm, live: dm.live && dm.createdAt < seen.floor() }));
      if (due.length > 0) await take(dms.sort((a, b) => a.createdAt - b.createdAt));
      for (const { carrier } of due) held.delete(carrier.id);
    } catch (error) {
      waitMs = RETRY_MS;
      if (!stopped) warn("inbox", `Messages could not be recorded, and will be tried again: ${messageOf(error)}`);
    }
    if (held.size > 0 && !stopped) timer.set(waitMs, release);
  }

  return {
    async pass(dms) {
      const waiting = new Set(await toHold(dms));
      if (stopped) return;
      if (waiting.size > 0 && held.size === 0) {
        warn("clock", "Messages are waiting, as their dates are far from this machine's clock. Check that it is set.");
        timer.set(CHECK_MS, release);
      }
      const until = elapsed(clock) + HOLD_MS;
      for (const dm of waiting) if (!held.has(dm.carrier.id)) held.set(dm.carrier.id, { dm, until });
      for (const id of [...held.keys()].slice(0, -MAX_HELD)) held.delete(id);
      await take(dms.filter((dm) => !waiting.has(dm)));
    },
    isEmpty: () => held.size === 0,
    stop() {
      stopped = true;
      timer.clear();
    },
  };
}
