import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { Bubble } from "../../ui/bubble.tsx";
import { Button } from "../../ui/button.tsx";
import { Empty } from "../../ui/empty.tsx";
import { MessageBox } from "../../ui/message-box.tsx";
import { Transcript } from "../../ui/transcript.tsx";
import { useAction } from "../../ui/use-action.tsx";
import { useLoaded } from "../../ui/use-loaded.ts";
import { runCommand } from "../requests.ts";
import type { View } from "../view.ts";
import { Exchange, withoutTokens } from "./exchange.tsx";
import { Questions } from "./questions.tsx";
import { useSending } from "./sending.ts";
import { useTurns } from "./turns.ts";

const PAGE = 50;

export function Conversation(view: View): VNode {
  const { agent, status, readOnly } = view;
  const conversation = useTurns(agent);
  const { turns } = conversation;
  const { underWay, send } = useSending(view, conversation);
  const [shown, setShown] = useState(PAGE);
  const stop = useAction();
  const last = turns.at(-1);
  const mayAskSats = last?.answer.includes("\n\nln");
  const { value: invoices } = useLoaded(async () => mayAskSats && import("../wallet/invoice.tsx"), [mayAskSats]);
  // Whoever stops an answer does not mean to lose the background jobs.
  const isAnswering = turns.some((turn) => turn.kind === "message" && turn.status === "working");
  const onStop = (): unknown => stop.run(() => runCommand(agent, isAnswering ? "/stop chat" : "/stop"));
  return (
    <div class="chat">
      <Transcript>
        {turns.length > shown && (
          <Button kind="quiet" onClick={() => setShown(shown + PAGE)}>
            Show earlier messages
          </Button>
        )}
        {turns.length + underWay.length === 0 && (
          <Empty title={readOnly ? "The conversation is private" : "Nothing said yet"}>
            {readOnly ? (
              <p>An npub cannot decrypt it. Sign in with the agent’s key to read and write here.</p>
            ) : status.model ? (
              <p>
                Write below, or send a DM from any Nostr app. Try “Post a joke” or <code>/help</code>, or switch on{" "}
                <a href="#/skills">a morning digest or an alert</a>.
              </p>
            ) : (
              <p>
                Only slash commands work until you <a href="#/settings">choose a model</a>.
              </p>
            )}
          </Empty>
        )}
        {turns.slice(-shown).map((turn) => (
          <Exchange key={turn.id} turn={turn} />
        ))}
        {invoices && last && <invoices.ChatInvoice key={last.id} agent={agent} turn={last} />}
        <Questions {...view} />
        {underWay.map(({ id, text }) => (
          <Bubble key={id} own author="Sending…">
            {withoutTokens(text)}
          </Bubble>
        ))}
        {stop.report}
      </Transcript>
      <MessageBox
        placeholder={readOnly ? "Read-only" : "Write to your agent"}
        disabled={readOnly}
        draftKey={status.pubkey}
        onSend={send}
      >
        {status.runs > status.approvals.length && (
          <Button kind="danger" aria-disabled={stop.busy} onClick={onStop}>
            {stop.busy ? "Stopping…" : isAnswering ? "Stop" : "Stop all"}
          </Button>
        )}
      </MessageBox>
    </div>
  );
}
