import type { VNode } from "preact";
import { Button } from "../../ui/button.tsx";
import { useAction } from "../../ui/use-action.tsx";
import type { View } from "../view.ts";

/**
 * The start of a question's instructions for answering by text. Tool arguments cannot imitate it: JSON has no line
 * breaks.
 */
const INSTRUCTIONS = "\n\nReply yes or no";

/** The agent's open questions, and the tool calls that the browser allows only after a click. */
export function Questions({ session, agent, status }: View): VNode {
  const failure = useAction();
  function answer(command: string): void {
    agent.ask(command).catch((error) => failure.run(() => Promise.reject(error)));
  }
  return (
    <>
      {status.approvals.map(({ code, tool, question }) => {
        const [text = "", instructions = ""] = question.split(INSTRUCTIONS);
        const [lead, ...details] = text.split("\n\n");
        return (
          <section key={code} class="question stack" aria-label={`Approval for ${tool}`}>
            <p>{lead}</p>
            {details.length > 0 && <pre>{details.join("\n\n")}</pre>}
            <div class="row">
              <Button kind="primary" onClick={() => answer(`/approve ${code}`)}>
                Approve
              </Button>
              <Button onClick={() => answer(`/deny ${code}`)}>Deny</Button>
              {instructions.includes("/allow") && (
                <Button onClick={() => answer(`/allow ${code}`)}>Allow for this thread</Button>
              )}
            </div>
          </section>
        );
      })}
      {session.clickRequests().map((request) => (
        <section key={request.id} class="question stack" aria-label="The browser needs a click">
          <p>{request.label}</p>
          <div class="row">
            <Button kind="primary" onClick={() => request.accept()}>
              Go ahead
            </Button>
            <Button onClick={() => request.decline()}>Decline</Button>
          </div>
        </section>
      ))}
      {failure.report}
    </>
  );
}
