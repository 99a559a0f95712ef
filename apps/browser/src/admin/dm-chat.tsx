import { parseVerdict } from "@didactyl/agent/remote";
import { DidactylError } from "@didactyl/util";
import type { VNode } from "preact";
import { Questions } from "../agent/chat/questions.tsx";
import { type View, viewOf } from "../agent/view.ts";
import { Empty } from "../ui/empty.tsx";
import { MessageBox } from "../ui/message-box.tsx";
import { Notice } from "../ui/notice.tsx";
import { Transcript } from "../ui/transcript.tsx";
import type { Chats, Contact } from "./chats.ts";
import type { Controls } from "./controls.ts";
import { entriesWith } from "./history.ts";
import { Message } from "./message.tsx";

const NOT_TO_ALL = "An agent would take that as the answer to its open question. Send it in that agent’s own chat.";

/** The DMs with one agent, or with all of them. */
export function DmChat({ chats, controls, to }: { chats: Chats; controls: Controls; to: Contact[] }): VNode {
  const only = to.length === 1 ? to[0] : undefined;
  const asking = to.flatMap(({ pubkey, name }): { name: string; view: View }[] => {
    const control = controls.of(pubkey);
    const view = control?.remote.connection().state === "connected" ? viewOf(control.session) : undefined;
    return view?.status.approvals.length ? [{ name, view }] : [];
  });
  // An open question is shown once, with its buttons.
  const open = asking.flatMap(({ view }) => view.status.approvals.map(({ question }) => question));
  const entries = entriesWith(chats.entries(), only?.pubkey).filter(({ text }) => !open.includes(text));
  const latest = entries.findLast(({ type }) => type === "sent");

  async function send(text: string): Promise<void> {
    if (!only && parseVerdict(text).verdict) throw new DidactylError("not_sent", NOT_TO_ALL);
    await chats.send(
      to.map(({ pubkey }) => pubkey),
      text,
    );
  }

  return (
    <div class="chat">
      <h1 class="unseen">DMs with {only?.name ?? "all agents"}</h1>
      <Transcript>
        {entries.length === 0 && (
          <Empty title={only ? `Say something to ${only.name}` : "Ask them all at once"}>
            <p>
              Messages go as encrypted DMs. <code>/help</code> lists what an agent can do without its model.
            </p>
          </Empty>
        )}
        {entries.map((entry) => (
          <Message key={"id" in entry ? entry.id : entry.at} chats={chats} entry={entry} latest={entry === latest} />
        ))}
        {asking.map(({ name, view }) => (
          <div key={view.status.pubkey} class="stack">
            <b class="small">{name} asks</b>
            <Questions {...view} />
          </div>
        ))}
      </Transcript>
      <div class="composer stack cautions">
        {chats.problem() && <Notice kind="error">The history is not being saved. {chats.problem()}</Notice>}
        {!only && (
          <Notice kind="warn">
            This goes to {to.length} agents, and each one acts on it: ask for a post, and you get {to.length}.
          </Notice>
        )}
      </div>
      <MessageBox
        placeholder={`Message ${only?.name ?? "all agents"}`}
        draftKey={only?.pubkey ?? "all"}
        onSend={send}
      />
    </div>
  );
}
