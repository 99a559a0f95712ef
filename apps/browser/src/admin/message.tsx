import type { VNode } from "preact";
import { Bubble } from "../ui/bubble.tsx";
import { Button } from "../ui/button.tsx";
import { Markdown } from "../ui/markdown.tsx";
import { Notice } from "../ui/notice.tsx";
import { useAction } from "../ui/use-action.tsx";
import { type Chats, shortNpub } from "./chats.ts";
import { awaited, isSettled, questionIn, type Received, type Sent, type Shown } from "./history.ts";

const nameOf = (chats: Chats, agent: string): string =>
  chats.agents().find(({ pubkey }) => pubkey === agent)?.name ?? shortNpub(agent);
const namesOf = (chats: Chats, agents: string[]): string =>
  new Intl.ListFormat("en").format(agents.map((agent) => nameOf(chats, agent)));

function SentMessage({ chats, sent, latest }: { chats: Chats; sent: Sent; latest: boolean }): VNode {
  const waiting = latest ? awaited(chats.entries(), sent) : [];
  const recipients = sent.to.map(({ agent }) => agent);
  return (
    <>
      <Bubble own author={`You, to ${namesOf(chats, recipients)}`} at={sent.at}>
        {sent.text}
      </Bubble>
      {sent.to.map(
        ({ agent, failure }) =>
          failure && (
            <Notice key={agent} kind="warn">
              Not sent to {nameOf(chats, agent)}: {failure}
            </Notice>
          ),
      )}
      {waiting.length > 0 && <p class="muted small waiting">Waiting for {namesOf(chats, waiting)}…</p>}
    </>
  );
}

function Answer({ chats, answer }: { chats: Chats; answer: Received }): VNode {
  const { busy, report, run } = useAction();
  const question = questionIn(answer);
  // It goes to the agent that asked, whoever the message box is addressed to.
  const reply = (command: string) => () => run(() => chats.send([answer.from], `/${command} ${question?.code}`));
  return (
    <Bubble author={nameOf(chats, answer.from)} at={answer.at}>
      {/* Markdown could hide part of what is being approved. */}
      {question ? <div class="notice warn plain">{answer.text}</div> : <Markdown text={answer.text} />}
      {question && !isSettled(chats.entries(), answer, question.code) && (
        <div class="row">
          <Button kind="primary" disabled={busy} onClick={reply("approve")}>
            Approve
          </Button>
          <Button disabled={busy} onClick={reply("deny")}>
            Deny
          </Button>
          {question.allowable && (
            <Button kind="quiet" disabled={busy} onClick={reply("allow")}>
              Allow for this thread
            </Button>
          )}
        </div>
      )}
      {report}
    </Bubble>
  );
}

/** `latest` marks the admin's last message, the only one that says whom it still waits for. */
export function Message({ chats, entry, folded, latest }: Shown & { chats: Chats; latest: boolean }): VNode {
  if (entry.type === "sent") return <SentMessage chats={chats} sent={entry} latest={latest} />;
  return (
    <>
      <Answer chats={chats} answer={entry} />
      {folded.length > 0 && (
        <details class="folded">
          <summary class="muted small">
            {folded.length === 1 ? "1 later answer" : `${folded.length} later answers`}
          </summary>
          {folded.map((answer) => (
            <Answer key={answer.id} chats={chats} answer={answer} />
          ))}
        </details>
      )}
    </>
  );
}
