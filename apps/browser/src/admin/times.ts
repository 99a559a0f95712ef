// The time of an entry in the admin's chat. It is also the entry's place in the order, and is stored, so it never changes.
import type { ChatMessage } from "@didactyl/nostr";
import type { Entry } from "./history.ts";

/** How far an agent's clock is believed if it is ahead of ours. */
const MAX_AHEAD_MS = 60_000;

/** For what happens now: the present, but after every entry that is dated only a little later. */
export function nextTime(entries: Entry[]): number {
  const now = Date.now();
  return Math.max(now, ...entries.map(({ at }) => (at < now + MAX_AHEAD_MS ? at + 1 : 0)));
}

/**
 * A live message goes by its arrival, since its own date has only whole seconds and comes from another clock. One that
 * was fetched later keeps its date, and still follows what it answers.
 */
export function timeOfReceived({ isBacklog, createdAt, answers }: ChatMessage, entries: Entry[]): number {
  if (!isBacklog || createdAt * 1000 >= Date.now() + MAX_AHEAD_MS) return nextTime(entries);
  const asked = entries.findLast(
    (entry) => entry.type === "sent" && entry.to.some(({ id = "" }) => answers.includes(id)),
  );
  // Answers of the same second come in any order, so the millisecond is taken from the place of their questions.
  const place = asked ? entries.filter(({ type, at }) => type === "sent" && at < asked.at).length : 999;
  return Math.max(createdAt * 1000 + Math.min(place, 999), asked ? asked.at + 1 : 0);
}
