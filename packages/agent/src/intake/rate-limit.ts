import { type Clock, DAY, elapsed, MINUTE } from "@didactyl/util";
import QuickLRU from "quick-lru";

/** Messages taken from one sender who is not the admin. A bot that answers our answers meets these, and falls silent. */
const WINDOWS = [
  { seconds: MINUTE, messages: 10 },
  { seconds: 60 * MINUTE, messages: 40 },
  { seconds: DAY, messages: 100 },
];

/** Returns a function that counts a message, unless its sender is over a limit. */
export function createRateLimit(clock: Clock): (sender: string) => boolean {
  const arrivals = new QuickLRU<string, number[]>({ maxSize: 5000 });
  return (sender) => {
    // Not the wall clock, whose step would lift a limit or prolong it.
    const now = elapsed(clock) / 1000;
    const times = (arrivals.get(sender) ?? []).filter((time) => time > now - DAY);
    const isOver = WINDOWS.some((limit) => times.filter((time) => time > now - limit.seconds).length >= limit.messages);
    if (!isOver) arrivals.set(sender, [...times, now]);
    return !isOver;
  };
}
