// Which results a request shows as stubs. A stub changes the request from its place on, and providers bill all of that
// afresh. So results shrink seldom, several at once, and for good: the choice is replayed from the messages alone, and
// a later request, also after a restart, makes the same choices as an earlier one.
import { type Message, type ToolMessage, tokensOfRequest } from "@didactyl/core";
import { canShrink, stubOf } from "./stub.ts";

/** A result is old once this many completions have seen it. */
const OLD_TURNS = 5;
/** Old results shrink when that saves this many tokens, and `PAYOFF` times as many as must be billed afresh. */
const SMALLEST_SAVING = 4000;
const PAYOFF = 2;
/** Past this many tokens, the results that the model has seen shrink whatever their age. */
const MOST_SEEN = 40_000;

interface Whole {
  result: ToolMessage;
  tokens: number;
  /** The completions and the tokens ahead of it. */
  turn: number;
  place: number;
}

const sizeOf = (results: Whole[]): number => results.reduce((sum, { tokens }) => sum + tokens, 0);

/** The same object each time, since sizes are remembered by object. */
const stubs = new WeakMap<Message, ToolMessage>();

/** `room` is the tokens that the messages may take. A result that no completion has seen yet always stays whole. */
export function withOldResultsShrunk(messages: Message[], room: number): Message[] {
  if (!messages.some((message) => message.role === "tool" && message.kept)) return messages;
  const shrunk = new Map<Message, ToolMessage>();
  const whole: Whole[] = [];
  let [turn, place, saved] = [0, 0, 0];

  function shrinkBeforeCompletion(): void {
    const seen = whole.filter((each) => each.turn < turn);
    const old = seen.filter((each) => turn - each.turn >= OLD_TURNS);
    const billedAfresh = place - (old[0]?.place ?? place) - sizeOf(old);
    const paysOff = sizeOf(old) >= Math.max(SMALLEST_SAVING, PAYOFF * billedAfresh);
    const isCrowded = place - saved > room || sizeOf(seen) > MOST_SEEN;
    for (const { result, tokens } of whole.splice(0, isCrowded ? seen.length : paysOff ? old.length : 0)) {
      const stub = stubs.get(result) ?? stubOf(result);
      stubs.set(result, stub);
      shrunk.set(result, stub);
      saved += tokens - tokensOfRequest({ messages: [stub] });
    }
  }

  for (const message of messages) {
    if (message.role === "assistant") {
      if (whole.length > 0) shrinkBeforeCompletion();
      turn++;
    }
    const tokens = tokensOfRequest({ messages: [message] });
    if (message.role === "tool" && canShrink(message)) whole.push({ result: message, tokens, turn, place });
    place += tokens;
  }
  shrinkBeforeCompletion();
  return messages.map((message) => shrunk.get(message) ?? message);
}
