import type { Allowance, Approval } from "@didactyl/agent";
import { union } from "@didactyl/util";
import type { VNode } from "preact";
import { GuardedButton } from "../../ui/guarded-button.tsx";
import { QuestionText } from "../../ui/question-text.tsx";
import { useAction } from "../../ui/use-action.tsx";
import type { View } from "../view.ts";

function allowLabel(allows: Allowance[]): string {
  const [span, other] = union(allows.map(({ until }) => until));
  return other ? "Allow more of these" : `Allow for this ${span}`;
}

function OpenQuestion(props: Pick<View, "agent"> & { approval: Approval; subject: string }): VNode {
  const { code, tool, text, allows } = props.approval;
  const { busy, report, run } = useAction();
  // A code counts once, so a verdict needs no id to be safe to send again.
  const answering = (verdict: string): Parameters<typeof GuardedButton>[0] => ({
    busy,
    subject: props.subject,
    onPress: () => run(() => props.agent.ask(`/${verdict} ${code}`)),
  });
  const covered = allows.map((each) => `${each.tool} for the rest of this ${each.until}`).join(", and ");
  return (
    <section class="question stack" aria-label={`Approval for ${tool}`}>
      <QuestionText text={text} />
      <div class="row">
        <GuardedButton kind="primary" {...answering("approve")}>
          Approve
        </GuardedButton>
        <GuardedButton {...answering("deny")}>Deny</GuardedButton>
        {covered && <GuardedButton {...answering("allow")}>{allowLabel(allows)}</GuardedButton>}
      </div>
      {covered && <p class="small">“Allow” also approves {covered}, with any arguments.</p>}
      {busy && <p class="small">Sending your answer…</p>}
      {report}
    </section>
  );
}

/** The agent's open questions, and the tool calls that the browser allows only after a click. */
export function OpenQuestions({ session, agent, status }: View): VNode {
  const requests = session.clickRequests();
  // When one comes or goes, the others move.
  const subject = [...status.approvals.map(({ code }) => code), ...requests.map(({ id }) => id)].join();
  return (
    <>
      {status.approvals.map((approval) => (
        <OpenQuestion key={approval.code} agent={agent} approval={approval} subject={subject} />
      ))}
      {requests.map((request) => (
        <section key={request.id} class="question stack" aria-label="The browser needs a click">
          <p>{request.label}</p>
          <div class="row">
            <GuardedButton kind="primary" subject={subject} onPress={() => request.accept()}>
              Go ahead
            </GuardedButton>
            <GuardedButton subject={subject} onPress={() => request.decline()}>
              Decline
            </GuardedButton>
          </div>
        </section>
      ))}
    </>
  );
}
