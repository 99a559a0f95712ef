import { type Clock, elapsed } from "@didactyl/util";

const STALL_MS = 1000;

/**
 * A clock whose timers wait a moment more when they come late. The process was busy or stopped then, and what a relay
 * sent in time may still be unread, so a timeout would blame the relay wrongly.
 */
export function forgivingStalls(clock: Clock): Clock {
  return {
    now: () => clock.now(),
    elapsed: () => elapsed(clock),
    after(ms, run) {
      if (ms < STALL_MS) return clock.after(ms, run);
      const dueAt = elapsed(clock) + ms;
      let cancel = clock.after(ms, () => {
        if (elapsed(clock) - dueAt < STALL_MS) run();
        else cancel = clock.after(Math.min(ms, 2 * STALL_MS), run);
      });
      return () => cancel();
    },
  };
}
