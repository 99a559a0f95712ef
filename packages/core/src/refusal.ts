import type { ToolResult } from "./execute.ts";

/**
 * The result of a call that did not run. It read nothing, so it has no labels.
 *
 * @example
 * if (decision.verdict === "refuse") return refusal(decision.reason);
 */
export function refusal(error: string): ToolResult {
  return { content: JSON.stringify({ success: false, error }), success: false, labels: [] };
}
