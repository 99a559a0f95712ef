import type { Message, ModelRequest } from "./model.ts";
import { cutToTokens, tokensOf, tokensOfRequest } from "./tokens.ts";

type Input = Pick<ModelRequest, "messages" | "tools">;

/** A result keeps at least this many tokens, which hold its `success` and the start of what it says. */
const SHORTEST_RESULT = 100;

/** The system text, the earlier exchanges, and the newest user message with all that followed it. */
export function splitExchanges(messages: Message[]): { system: Message[]; earlier: Message[][]; current: Message[] } {
  const system: Message[] = [];
  const earlier: Message[][] = [];
  for (const message of messages) {
    if (message.role === "user") earlier.push([message]);
    else (earlier.at(-1) ?? system).push(message);
  }
  const current = earlier.pop() ?? [];
  return { system, earlier, current };
}

/** Cuts the longest results to one length, until `excess` tokens are saved or none is longer than `shortest`. */
function cutResults(messages: Message[], excess: number, shortest: number): Message[] {
  const sizes = messages.flatMap((message) => (message.role === "tool" ? [tokensOf(message)] : []));
  const savedAt = (length: number): number => sizes.reduce((sum, size) => sum + Math.max(0, size - length), 0);
  let length = Math.max(0, ...sizes);
  while (length > shortest && savedAt(length) < excess) length = Math.max(shortest, Math.floor(length * 0.9));
  return messages.map((message) =>
    message.role === "tool" && tokensOf(message) > length
      ? { ...message, content: cutToTokens(message.content, length - 10, "… [cut to fit]") }
      : message,
  );
}

/**
 * Makes a request fit in `room` tokens, giving up the least useful text first: earlier exchanges' results, what is
 * over half the room in one new result, the oldest exchanges, the summaries, the new results, and the last tools.
 * The system text and the newest message stay whole and every call keeps its result, so it may still be too long.
 */
export function fit(input: Input, room: number): Input {
  if (tokensOfRequest(input) <= room) return input;
  let { system, earlier, current } = splitExchanges(input.messages);
  const whole = (): Input => ({ messages: [...system, ...earlier.flat(), ...current], tools: input.tools });
  const excess = (): number => tokensOfRequest(whole()) - room;

  earlier = splitExchanges([...cutResults(earlier.flat(), excess(), SHORTEST_RESULT), ...current]).earlier;
  current = cutResults(current, excess(), Math.max(SHORTEST_RESULT, room / 2));
  // Text that a model wrote beside its calls can be as long as any result.
  current = current.map((message) =>
    message.role === "assistant" && tokensOf(message) > room / 2
      ? { ...message, content: cutToTokens(message.content, Math.max(SHORTEST_RESULT, room / 4)) }
      : message,
  );
  const isSummary = ([first]: Message[]): boolean => first?.role === "user" && first.summary === true;
  const dropped = new Set<Message[]>();
  let left = excess();
  for (const exchange of [...earlier.filter((each) => !isSummary(each)), ...earlier.filter(isSummary)]) {
    if (left <= 0) break;
    dropped.add(exchange);
    left -= tokensOfRequest({ messages: exchange });
  }
  earlier = earlier.filter((exchange) => !dropped.has(exchange));
  current = cutResults(current, left, SHORTEST_RESULT);

  const { messages } = whole();
  const tools = [...input.tools];
  // Tools are not given up for a message that would be too long without them as well.
  if (tokensOfRequest({ messages }) <= room) while (tokensOfRequest({ messages, tools }) > room) tools.pop();
  return { messages, tools };
}
