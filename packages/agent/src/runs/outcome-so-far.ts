import type { Outcome } from "../agent.ts";
import { approvalOf } from "../approvals/question.ts";
import type { Thread } from "../threads/threads.ts";
import type { Journal } from "./journal.ts";
import { ADMIN } from "./schema.ts";

/** What has come of a message of the admin's that was admitted. Undefined while a reply to it is still to come. */
export function outcomeSoFar(id: string, journal: Journal, thread: Thread): Outcome | undefined {
  const run = journal.runs().find(({ asker, approver }) => asker?.id === id || approver?.id === id);
  if (run?.question) {
    const { conversation, labels, question } = run;
    const approval = approvalOf(question);
    return { run: run.id, conversation, labels, status: "asking", text: approval.question, approval };
  }
  if (run) return undefined;
  // The answers to commands and verdicts are not kept under their message's id.
  const exchange = thread.all().find((each) => each.id === id);
  const text = exchange?.steps.at(-1)?.content ?? "I had that message already, and did not act on it again.";
  return { run: id, conversation: ADMIN, labels: exchange?.labels ?? [], status: "answered", text };
}
