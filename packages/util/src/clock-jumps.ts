import { onAbort } from "./abort.ts";
import { type Clock, elapsed } from "./clock.ts";
import { createListeners, type Listeners } from "./listeners.ts";
import { timerSlot } from "./timer.ts";

const LOOK_EVERY_MS = 5000;
/** A smaller step harms nothing. */
const SMALLEST_JUMP_MS = 10_000;

/**
 * Notices when the wall clock is set, until `stopping` fires. A listener gets the size of the step in milliseconds,
 * which is negative if the clock was set back. Waking from sleep usually looks like a step forward.
 *
 * @example
 * const onJump = watchClockJumps(systemClock, signal);
 * onJump((ms) => console.log(`The clock moved by ${ms} ms.`));
 */
export function watchClockJumps(clock: Clock, stopping: AbortSignal): Listeners<[ms: number]>["add"] {
  const jumped = createListeners<[ms: number]>();
  const timer = timerSlot(clock);
  let offset = clock.now() - elapsed(clock);
  function look(): void {
    timer.set(LOOK_EVERY_MS, look);
    const step = clock.now() - elapsed(clock) - offset;
    offset += step;
    if (Math.abs(step) >= SMALLEST_JUMP_MS) jumped.emit(step);
  }
  if (clock.elapsed) look();
  onAbort(stopping, timer.clear);
  return jumped.add;
}
