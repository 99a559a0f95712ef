// What a model had streamed when its run was stopped. It is held in memory only, since a run that is resumed starts
// its completion again.
import { union } from "@didactyl/util";
import { withWholeText } from "./answer.ts";
import { policyOf } from "./policy.ts";
import type { End, Run } from "./schema.ts";

const streamed = new WeakMap<Run, string>();

export const noteStreamed = (run: Run, text: string): void => void streamed.set(run, text);

/**
 * A stopped run of the admin's and its end, which begins with what they had read of the answer. That text counts
 * as foreign whatever the run has read: only the end of a completion tells whether the provider searched the web for it.
 */
export function withPartialAnswer(run: Run, end: End): [Run, End] {
  const partial = policyOf(run).isAttended ? streamed.get(run)?.trim() : undefined;
  if (!partial) return [run, end];
  const { content } = withWholeText({ role: "assistant", content: partial });
  return [
    { ...run, labels: union(run.labels, ["foreign"]) },
    { ...end, text: `${content}\n\n${end.text}` },
  ];
}
