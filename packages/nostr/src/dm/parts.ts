import QuickLRU from "quick-lru";
import { tagValue } from "../events.ts";
import type { DirectMessage } from "./inbox.ts";

const MAX_PARTS = 200;

/**
 * Joins a long message that was sent as several events with `part` tags. The returned function gives the whole message
 * once all its parts are in, and undefined until then. Any other message is given back as it is.
 *
 * @example
 * const join = createPartJoiner();
 * const wholeMessages = messages.flatMap((message) => join(message) ?? []);
 */
export function createPartJoiner(): (message: DirectMessage) => DirectMessage | undefined {
  const unfinished = new QuickLRU<string, Map<number, string>>({ maxSize: 20 });
  return (message) => {
    const [, index = 0, count = 0] = message.tags.find(([name]) => name === "part")?.map(Number) ?? [];
    if (!(Number.isInteger(index) && index >= 1 && index <= count && count <= MAX_PARTS)) return message;
    // Parts are dated a second apart, so this is the same for all parts of one message.
    const key = [message.from, tagValue(message, "e"), tagValue(message, "salt"), message.createdAt - index].join();
    const parts = (unfinished.get(key) ?? new Map<number, string>()).set(index, message.text);
    unfinished.set(key, parts);
    if (parts.size < count) return undefined;
    unfinished.delete(key);
    const texts = [...parts].sort(([a], [b]) => a - b).map(([, text]) => text);
    return { ...message, text: texts.join("") };
  };
}
