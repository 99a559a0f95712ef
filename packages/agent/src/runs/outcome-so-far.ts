import type { Outcome } from "../agent.ts";
import { approvalOf } from "../approvals/question.ts";
import { inRun } from "../threads/names.ts";
import type { Threads } from "../threads/threads.ts";
import type { Journal } from "./journal.ts";
import { ADMIN } from "./schema.ts";

/** What has come of a message of the admin's that was admitted. Undefined while a reply to it is still to come. */
export function outcomeSoFar(id: string, journal: Journal, threads: Threads): Outcome | undefined {
  const run = journal.runs().find(({ asker, approver }) => asker?.id === id || approver?.id === id);
  if (run?.question) {
    const approval = approvalOf(run.question);
    return { ...inRun(run), labels: run.labels, status: "asking", text: approval.question, approval };
  }
  if (run) return undefined;
  // The answers to commands and verdicts are not kept under their message's id.
  const thread = [...threads.own.values()].find((each) => each.all().some((exchange) => exchange.id === id));
  const exchange = thread?.all().find((each) => each.id === id);
  const text = exchange?.steps.at(-1)?.content ?? "I had that message already, and did not act on it again.";
  const place = inRun({ id, conversation: thread?.conversation ?? ADMIN });
  return { ...place, labels: exchange?.labels ?? [], status: exchange?.status ?? "answered", text };
}
