import type { Step } from "@didactyl/core";
import { byteLength } from "@didactyl/util";

/** As JSON. Any two parts of a long DM hold over 26,000 bytes together, so this makes ten at most. */
const MAX_ANSWER_BYTES = 120_000;
const TOO_LONG = "\n\n[The answer went on far past what DMs can carry, so it is cut here.]";
const CUT_OFF = '\n\n[Cut off at the model\'s token limit. Say "continue" for the rest.]';

/** A completion with its text within what can be stored and sent, and saying so if it is not whole. */
export function withWholeText(step: Step): Step {
  if (step.role !== "assistant") return step;
  const sizeOf = (text: string): number => byteLength(JSON.stringify(text));
  let text = step.content.slice(0, MAX_ANSWER_BYTES);
  // No character takes over six bytes.
  while (text.length * 6 > MAX_ANSWER_BYTES && sizeOf(text) > MAX_ANSWER_BYTES)
    text = text.slice(0, Math.floor((text.length * MAX_ANSWER_BYTES) / sizeOf(text)) - 1);
  if (text !== step.content) return { ...step, content: text.replace(/[\ud800-\udbff]$/, "") + TOO_LONG };
  return step.cutOff && !step.calls?.length && text.trim() ? { ...step, content: text + CUT_OFF } : step;
}
