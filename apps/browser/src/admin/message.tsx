import type { VNode } from "preact";
import { Bubble } from "../ui/bubble.tsx";
import { Markdown } from "../ui/markdown.tsx";
import { Notice } from "../ui/notice.tsx";
import { QuestionText } from "../ui/question-text.tsx";
import { type Chats, shortNpub } from "./chats.ts";
import { awaited, type Entry, type Sent } from "./history.ts";

const nameOf = (chats: Chats, agent: string): string =>
  chats.agents().find(({ pubkey }) => pubkey === agent)?.name ?? shortNpub(agent);
const namesOf = (chats: Chats, agents: string[]): string =>
  new Intl.ListFormat("en").format(agents.map((agent) => nameOf(chats, agent)));

function SentMessage({ chats, sent, latest }: { chats: Chats; sent: Sent; latest: boolean }): VNode {
  const waiting = latest ? awaited(chats.entries(), sent) : [];
  const recipients = sent.to.map(({ agent }) => agent);
  const unconfirmed = sent.to.flatMap(({ agent, id }) => (chats.isUnconfirmed(id) ? agent : []));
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
      {unconfirmed.length > 0 && (
        <p class="muted small waiting">No relay has confirmed this to {namesOf(chats, unconfirmed)}. Trying again…</p>
      )}
      {waiting.length > 0 && unconfirmed.length === 0 && (
        <p class="muted small waiting">Waiting for {namesOf(chats, waiting)}…</p>
      )}
    </>
  );
}

/** `latest` marks the admin's last message, the only one that says whom it still waits for. */
export function Message({ chats, entry, latest }: { chats: Chats; entry: Entry; latest: boolean }): VNode {
  if (entry.type === "sent") return <SentMessage chats={chats} sent={entry} latest={latest} />;
  // Markdown could hide part of what is being approved.
  const mayBeQuestion = entry.text.includes("/approve ");
  return (
    <Bubble author={nameOf(chats, entry.from)} at={entry.at}>
      {mayBeQuestion ? <QuestionText text={entry.text} /> : <Markdown text={entry.text} />}
    </Bubble>
  );
}
