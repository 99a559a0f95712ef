import type { Message } from "./model.ts";

const SHORTEST_CUT = 400;

/**
 * Makes a request smaller after the model found it too long, or gives undefined if nothing more can go.
 * The older half of the earlier exchanges goes first; then long results are halved. System text and the
 * current message stay whole, and every call keeps its result.
 */
export function shrink(messages: Message[]): Message[] | undefined {
  const starts = messages.flatMap(({ role }, index) => (role === "user" ? [index] : []));
  if (starts.length > 1) {
    const keepFrom = starts[Math.floor(starts.length / 2)] ?? 0;
    return messages.filter(({ role }, index) => role === "system" || index >= keepFrom);
  }
  const longest = Math.max(0, ...messages.map(({ role, content }) => (role === "tool" ? content.length : 0)));
  if (longest <= SHORTEST_CUT) return undefined;
  const keep = Math.floor(longest / 2);
  return messages.map((message) => {
    if (message.role !== "tool" || message.content.length <= keep) return message;
    const start = message.content.slice(0, keep).replace(/[\ud800-\udbff]$/, "");
    return { ...message, content: `${start}… [cut to fit]` };
  });
}
