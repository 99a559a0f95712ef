// Apart from the loop, so that a page can read a stored run before it has loaded that.
import type { Step } from "./loop.ts";
import type { ToolCall } from "./model.ts";

/**
 * The calls of the last completion that have no result yet.
 *
 * @example
 * const pausedAt = unansweredCalls(steps)[0];
 */
export function unansweredCalls(steps: readonly Step[]): ToolCall[] {
  const at = steps.findLastIndex(({ role }) => role === "assistant");
  const last = steps[at];
  return last?.role === "assistant" ? (last.calls ?? []).slice(steps.length - at - 1) : [];
}
